"""What a pack has counted in parallel text: a trigram language model, and a lexicon in each direction."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save

from simul.errors import SimulError
from simul.model.pack import read_arrays

FORMAT = 1
ORDER = 3
BITS = 20  # of a key for each token
EDGE = (1 << BITS) - 2  # the token before and after a sentence
UNLINKED = 1e-4  # the probability of a token that nothing on the other side explains


class Lookup(NamedTuple):
    keys: np.ndarray  # ascending
    values: np.ndarray

    def get(self, keys: np.ndarray, default: float) -> np.ndarray:
        if not len(self.keys):
            return np.full(keys.shape, default)
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.values[places].astype(float), default)


@dataclass(frozen=True)
class Counts:
    shares: Lookup  # an n-gram's own part of its last token's probability
    remainders: Lookup  # what a context leaves to the next shorter one
    forward: Lookup  # from source tokens to target tokens
    backward: Lookup

    def fluency(self, target: list[int], vocabulary: int) -> float:
        """The mean log probability of the tokens and the end."""
        return float(np.log(self.probabilities(ngram_keys(target), vocabulary)).mean())

    def probabilities(self, ngrams: np.ndarray, vocabulary: int) -> np.ndarray:
        """Of the last tokens of n-grams, whose keys are (order, n-grams)."""
        probabilities = np.full(ngrams.shape[1], 1 / (vocabulary + 1))
        for keys in ngrams:
            probabilities = self.shares.get(keys, 0) + self.remainders.get(keys >> BITS, 1) * probabilities
        return probabilities

    def to_bytes(self) -> bytes:
        arrays = {"format": np.array([FORMAT])}
        for field in fields(self):
            keys, values = getattr(self, field.name)
            arrays |= {f"{field.name}.keys": keys, f"{field.name}.values": values.astype(np.float16)}
        return save(arrays)


def ngram_keys(tokens: list[int]) -> np.ndarray:
    """(order, tokens + 1): the n-grams that end at each token, and at the end. No two orders share a key."""
    digits = np.array([EDGE] * (ORDER - 1) + tokens + [EDGE]) + 1
    return np.cumsum([digits[ORDER - 1 - back : len(digits) - back] << BITS * back for back in range(ORDER)], 0)


def next_keys(before: np.ndarray, tokens: np.ndarray, end_token: int) -> np.ndarray:
    """(order, tokens): the n-grams that each token would make with its row of those before."""
    edges = np.full((len(tokens), ORDER - 1), EDGE)
    digits = np.column_stack([edges, before, np.where(tokens == end_token, EDGE, tokens)]) + 1
    return np.cumsum([digits[:, -1 - back] << BITS * back for back in range(ORDER)], 0)


def link_keys(given: list[int], explained: list[int]) -> np.ndarray:
    """(explained, given)"""
    return np.array(given, np.int64) << BITS | np.array(explained, np.int64)[:, None]


def best_links(lexicon: Lookup, given: list[int], explained: list[int]) -> np.ndarray:
    """The log probability of each explained token by its best link."""
    return np.log(lexicon.get(link_keys(given, explained), 0).max(1, initial=UNLINKED))


def explanation(lexicon: Lookup, given: list[int], explained: list[int]) -> float:
    return float(best_links(lexicon, given, explained).sum() / max(1, len(explained)))


def read_counts(path: Path) -> Counts:
    arrays = read_arrays(path)
    try:
        if (version := arrays["format"].item()) != FORMAT:
            raise SimulError(f"{path} holds counts of format {version}, and this simul reads format {FORMAT}")
        return Counts(*(Lookup(arrays[f"{f.name}.keys"], arrays[f"{f.name}.values"]) for f in fields(Counts)))
    except KeyError, ValueError:
        raise SimulError(f"{path} does not hold counts") from None
