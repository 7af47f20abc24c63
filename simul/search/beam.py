"""Batched beam search. It knows no model: an `Expand` says how each hypothesis may go on.

It prunes and stops as `transformers` does with `early_stopping=False`.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np


class Beam(NamedTuple):
    """The unfinished hypotheses of all sentences, sentence after sentence. All have the same length."""

    owners: np.ndarray  # each one's sentence
    tokens: np.ndarray  # (hypotheses, length), from the start token on
    sums: np.ndarray  # (hypotheses, features)
    parents: np.ndarray  # each one's place in the previous beam; at first, its sentence
    origins: np.ndarray  # and in the previous options


class Options(NamedTuple):
    """Tokens that may follow. The `width` + 1 likeliest of each hypothesis are enough."""

    parents: np.ndarray
    tokens: np.ndarray
    gains: np.ndarray  # (options, features): the log probability comes first
    banks: np.ndarray  # a sentence's options compete only with those of the same bank


class Found(NamedTuple):
    tokens: list[int]  # without the start and the end
    sums: Sequence[float]
    score: float  # the weighted sums, normalised by the length


type Expand = Callable[[Beam], Options]


def search(
    expand: Expand,
    given: np.ndarray,
    width: int,
    start_token: int,
    end_token: int,
    length_penalty: float = 1.0,
    longest: int | None = None,
    weights: Sequence[float] = (1.0,),
) -> list[list[Found]]:
    """Each sentence's best finished hypotheses, from the best.

    Its first `given` tokens do not count as length, and nor do any beyond `longest`.
    """
    numbers = np.arange(len(given))
    beam = Beam(numbers, np.full((len(given), 1), start_token), np.zeros((len(given), len(weights))), numbers, numbers)
    results: list[list[Found]] = [[] for _ in given]
    to_beat = np.full(len(given), -np.inf)
    while len(beam.owners) and len((options := expand(beam)).parents):
        owners, sums = beam.owners[options.parents], beam.sums[options.parents] + options.gains
        totals = sums @ np.array(weights)
        scores = totals / (beam.tokens.shape[1] - given[owners]).clip(1, longest) ** length_penalty
        order = np.lexsort((-totals, options.banks, owners))
        ends = options.tokens == end_token

        leading = _leading(order, owners, options.banks, width)
        for option in leading[ends[leading]].tolist():
            found = results[owners[option]]
            tokens = beam.tokens[options.parents[option], 1:].tolist()
            found.append(Found(tokens, sums[option].tolist(), scores.item(option)))
            found.sort(key=lambda each: -each.score)
            del found[width:]
            if len(found) == width:
                to_beat[owners[option]] = found[-1].score

        kept = _leading(order[~ends[order]], owners, options.banks, width)
        hopeful = owners[kept][scores[kept] > to_beat[owners[kept]]]
        kept = kept[np.isin(owners[kept], hopeful)]
        parents = options.parents[kept]
        beam = Beam(
            owners[kept], np.column_stack([beam.tokens[parents], options.tokens[kept]]), sums[kept], parents, kept
        )
    return results


def _leading(order: np.ndarray, owners: np.ndarray, banks: np.ndarray, width: int) -> np.ndarray:
    """The first `width` options of each bank, among those that `order` lists bank after bank."""
    leads = np.ones(len(order), bool)
    before, after = order[:-width], order[width:]
    leads[width:] = (owners[before] != owners[after]) | (banks[before] != banks[after])
    return order[leads]
