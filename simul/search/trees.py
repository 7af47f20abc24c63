"""Running the engine's decoder on all the hypotheses of a sentence at once.

They form a tree in the sentence's cache rows. Each sees only its own branch, so the source and the tokens that they
share are gathered once.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from simul.decoding import passes
from simul.decoding.engine import Engine
from simul.decoding.sentence import Sentence
from simul.model.layout import MAX_POSITION, Layout, offsets, pack, padded


class Next(NamedTuple):
    """What may follow each hypothesis of one sentence."""

    tokens: np.ndarray  # (columns,)
    probabilities: np.ndarray  # (hypotheses, columns)


class Tree:
    def __init__(self, sentence: Sentence, needed: Sequence[int]) -> None:
        """The `needed` tokens are scored even if the shortlist leaves them out."""
        self.sentence = sentence
        frequent = sentence.context.frequent
        sentence.extra |= dict.fromkeys(np.setdiff1d(np.array(needed, int), frequent).tolist())
        self.columns = np.concatenate([frequent, np.array([*sentence.extra], int)])
        self.paths = np.zeros((1, 0), int)  # (hypotheses, length): cache rows
        self.tokens = np.zeros(0, int)  # each hypothesis's last
        self.attention = np.zeros((1, len(sentence.source)))  # each hypothesis's, summed over its tokens
        self.covering = np.zeros(1)  # what its last step added to that, counting a source token up to 1
        self.next = Next(self.columns, np.zeros((0, len(self.columns))))

    def branch(self, parents: np.ndarray, tokens: np.ndarray) -> None:
        """Replace the hypotheses by these continuations. The rows of those that are dropped are used again."""
        paths, rows = self.paths[parents], self.sentence.target_rows
        used = np.unique(paths)
        with self.sentence.context.lock:
            rows.reserve(len(used) + len(parents))
        free = np.setdiff1d(rows.index, used, assume_unique=True)
        self.paths, self.tokens = np.column_stack([paths, free[: len(parents)]]), tokens
        self.attention = self.attention[parents]

    def take(self, probabilities: np.ndarray, alignment: np.ndarray) -> None:
        """Both are padded for the batch."""
        self.next = Next(self.columns, probabilities[:, : len(self.columns)])
        attended = alignment[: len(self.paths), : len(self.sentence.source)]
        prompt = len(self.sentence.context.model.tokenizer.prompt)
        self.covering = np.minimum(attended, (1 - self.attention).clip(0))[:, prompt:].sum(1)
        self.attention += attended


def encode(engine: Engine, sentences: Sequence[Sentence]) -> None:
    with engine.context.lock:
        for sentence in sentences:
            sentence.source_rows.reserve(len(sentence.source) + len(sentence.unheard))
        engine.in_chunks(partial(passes.encode, engine.context), sentences)


def decode(engine: Engine, trees: Sequence[Tree]) -> None:
    """Give each tree its `next`. Their hypotheses all have one length."""
    context = engine.context

    def work(chunk: Sequence[Tree]) -> None:
        decoded = passes.run_layout(context, [tree.sentence for tree in chunk], _layout(chunk))
        context.target_cache.store(np.concatenate([tree.paths[:, -1] for tree in chunk]), decoded.entries)
        ends = np.cumsum([len(tree.paths) for tree in chunk])
        for tree, own, alignment in zip(
            chunk, np.split(decoded.probabilities, ends[:-1]), decoded.alignment, strict=True
        ):
            tree.take(own, alignment)

    with context.lock:
        engine.in_chunks(work, trees)


def mean(members: Sequence[Next], vocabulary: int) -> Next:
    """An ensemble's probabilities. Its members may have different shortlists."""
    if len(members) == 1:
        return members[0]
    total = np.zeros((len(members[0].probabilities), vocabulary), np.float32)
    for tokens, probabilities in members:
        total[:, tokens] += probabilities
    return Next(np.arange(vocabulary), total / len(members))


def _layout(trees: Sequence[Tree]) -> Layout:
    length = trees[0].paths.shape[1] - 1
    spread, filled = pack([len(tree.paths) for tree in trees])
    pasts = [np.unique(tree.paths[:, :-1], return_inverse=True) for tree in trees]
    past = padded([rows for rows, _ in pasts])
    keys = np.full((len(trees), past.shape[1] + filled.shape[1]), length)
    visible = np.zeros((*filled.shape, keys.shape[1]), bool)
    visible[:, :, past.shape[1] :] = np.eye(filled.shape[1], dtype=bool)
    for number, (_, places) in enumerate(pasts):
        keys[number, places] = np.arange(length)
        visible[number, np.arange(len(places))[:, None], places] = True
    tokens = np.concatenate([tree.tokens for tree in trees])
    positions = np.full(len(tokens), min(length, MAX_POSITION - 1))
    distances = offsets(np.full(filled.shape, length), keys, visible)
    return Layout(tokens, positions, spread, np.flatnonzero(filled), past, distances)
