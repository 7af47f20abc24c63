"""A table: corrected sentences, and the decoder's state before each of their tokens."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

BUCKET = 128  # the newest entries that are kept for each source token, which bounds the cost of a lookup
DEFAULT_WEIGHT = 0.6


class Memory(NamedTuple):
    """One corrected sentence. The arrays have a row for each token of the translation, its end included."""

    source: str  # as `gist` gives it
    spellings: dict[str, str]  # stand-ins for the words that the model cannot spell
    tokens: np.ndarray
    needs: np.ndarray  # how many source words the translation has drawn on up to here
    anchors: np.ndarray  # the source token attended to most, or -1 for what must not be reused
    keys: np.ndarray  # int8 directions of the decoder's states


class _Bucket(NamedTuple):
    keys: np.ndarray
    tokens: np.ndarray


def gist(words: Iterable[str]) -> str:
    """Words without what recognisers differ in, each followed by a space."""
    bare = ("".join(filter(str.isalnum, word.casefold())) for word in words)
    return "".join(f"{word} " for word in bare if word)


def direction(states: np.ndarray) -> np.ndarray:
    """Unit vectors. The root keeps a few outlying dimensions from deciding every comparison."""
    damped = np.sign(states) * np.sqrt(abs(states))
    return damped / np.sqrt(np.vecdot(damped, damped) + 1e-12)[..., None]


def key_scale(width: int) -> float:
    return 127 * width**0.5 / 6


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
        self._buckets = _bucketed(list(newest.values()))

    def beginning_with(self, source: str, most: int) -> Sequence[Memory]:
        memories = self._memories
        first = bisect_left(memories, source, key=lambda memory: memory.source)
        return [memory for memory in memories[first : first + most] if memory.source.startswith(source)]

    def neighbours(self, key: np.ndarray, anchors: Iterable[int]) -> tuple[np.ndarray, np.ndarray] | None:
        """The tokens that were written while attending to these source tokens, and each one's cosine to `key`."""
        if not (buckets := [bucket for anchor in anchors if (bucket := self._buckets.get(anchor))]):
            return None
        keys, tokens = map(np.concatenate, zip(*buckets, strict=True))
        return tokens, np.vecdot(keys, key) / key_scale(len(key))


def _bucketed(memories: Sequence[Memory]) -> dict[int, _Bucket]:
    if not memories:
        return {}
    anchors, keys, tokens = (
        np.concatenate([getattr(memory, name) for memory in memories]) for name in ("anchors", "keys", "tokens")
    )
    order = np.argsort(anchors, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(anchors[order])) + 1)
    return {int(anchors[rows[0]]): _Bucket(keys[rows[-BUCKET:]], tokens[rows[-BUCKET:]]) for rows in groups}
