"""A table: corrected sentences, and the decoder's state before each of their tokens."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from simul.transcripts.words import CLOSING, OPENING

BUCKET = 128  # the newest entries that are kept for each source token, which bounds the cost of a lookup
SAMPLE = 10_000  # states from which their mean and spread are taken
DEFAULT_WEIGHT = 0.45  # under a half, so that an untuned table cannot overrule a model that is sure


class Memory(NamedTuple):
    """One corrected sentence. The arrays have a row for each token of the translation, its end included."""

    source: str  # as `gist` gives it
    spellings: dict[str, str]  # stand-ins for the words that the model cannot spell
    tokens: np.ndarray
    needs: np.ndarray  # how many source words the translation has drawn on up to here
    anchors: np.ndarray  # the source token attended to most, or -1 for what must not be reused
    states: np.ndarray  # the decoder's, in float16


class _Bucket(NamedTuple):
    keys: np.ndarray
    tokens: np.ndarray


def gist(words: Iterable[str]) -> str:
    """Words without what recognisers differ in, each followed by a space."""
    bare = (word.casefold().strip(OPENING + CLOSING).replace("’", "'") for word in words)
    return "".join(f"{word} " for word in bare if word.strip("-–—"))


class Table:
    """Streams may read it while one other thread changes it."""

    def __init__(self, memories: Iterable[Memory] = (), weight: float = DEFAULT_WEIGHT) -> None:
        self.weight = weight
        self.replace(memories)

    def __len__(self) -> int:
        return len(self._memories)

    def replace(self, memories: Iterable[Memory]) -> None:
        """Hold just these. Of two for one sentence, the later counts."""
        newest = {memory.source: memory for memory in memories}
        self._memories = sorted(newest.values(), key=lambda memory: memory.source)
        self._index = _Index(list(newest.values()))

    def beginning_with(self, source: str, most: int) -> Sequence[Memory]:
        memories = self._memories
        first = bisect_left(memories, source, key=lambda memory: memory.source)
        return [memory for memory in memories[first : first + most] if memory.source.startswith(source)]

    def neighbours(self, state: np.ndarray, anchors: Iterable[int]) -> tuple[np.ndarray, np.ndarray] | None:
        """The tokens that were written while attending to these source tokens, and each one's cosine to `state`."""
        index = self._index
        if not (buckets := [bucket for anchor in anchors if (bucket := index.buckets.get(anchor))]):
            return None
        keys, tokens = map(np.concatenate, zip(*buckets, strict=True))
        return tokens, np.vecdot(keys, index.key(state)) / index.length**2


class _Index:
    """States are standardised first, or what they all share would decide every comparison."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self.buckets: dict[int, _Bucket] = {}
        if not memories:
            return
        anchors, states, tokens = (
            np.concatenate([getattr(memory, name) for memory in memories]) for name in ("anchors", "states", "tokens")
        )
        sample = states[-SAMPLE:].astype(np.float32)
        self._mean, spread = sample.mean(0), sample.std(0)
        self._spread = spread + np.median(spread) / len(sample) ** 0.5 + 1e-6
        self.length = 127 * states.shape[1] ** 0.5 / 6  # so that a key fits in int8
        order = np.argsort(anchors, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(anchors[order])) + 1):
            keys = self.key(states[rows := group[-BUCKET:]]).round().clip(-127, 127).astype(np.int8)
            self.buckets[anchors.item(rows[0])] = _Bucket(keys, tokens[rows])

    def key(self, states: np.ndarray) -> np.ndarray:
        standard = (states - self._mean) / self._spread
        return standard * (self.length / np.sqrt(np.vecdot(standard, standard) + 1e-12))[..., None]
