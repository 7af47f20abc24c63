"""The features of unfinished hypotheses, by which a beam is pruned. Each token adds its part."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from simul.model.tokenizer import SPACE
from simul.search.counts import Counts, best_links, next_keys
from simul.search.task import Task

MODEL = "model"


class Additions(NamedTuple):
    """Tokens that may follow hypotheses of one sentence."""

    task: Task
    tokens: np.ndarray
    before: np.ndarray  # (tokens, length): each one's hypothesis, without the start token
    covering: np.ndarray  # the attention that goes to source tokens that had little


type Gain = Callable[[Additions], np.ndarray]


def available(counts: Counts | None, vocabulary: int, end_token: int) -> dict[str, Gain]:
    """All but the model's own log probability."""
    gains: dict[str, Gain] = {"words": _words, "copied": _copied, "coverage": lambda added: added.covering}
    if counts is None:
        return gains
    return gains | {
        "lm": lambda added: np.log(counts.probabilities(next_keys(added.before, added.tokens, end_token), vocabulary)),
        "lexical": lambda added: best_links(counts.forward, added.task.source, added.tokens.tolist()),
    }


class Pruning:
    """Without weights, the model's log probability decides alone."""

    def __init__(self, weights: Mapping[str, float] | None = None, gains: Mapping[str, Gain] | None = None) -> None:
        named = {MODEL: 1.0} if weights is None else {MODEL: 0.0, **weights}
        self.weights = list(named.values())
        self._gains = [(gains or {})[name] for name in named if name != MODEL]

    def columns(self, added: Additions) -> list[np.ndarray]:
        is_free = added.before.shape[1] >= len(added.task.prefix)
        return [gain(added) * is_free for gain in self._gains]


def _words(added: Additions) -> np.ndarray:
    pieces = added.task.tokenizer.target_pieces
    return np.array([pieces[token].startswith(SPACE) for token in added.tokens.tolist()], float)


def _copied(added: Additions) -> np.ndarray:
    tokenizer = added.task.tokenizer
    heard = {piece for token in added.task.source if (piece := tokenizer.source_pieces[token]).islower()}
    return np.array([tokenizer.target_pieces[token] in heard for token in added.tokens.tolist()], float)
