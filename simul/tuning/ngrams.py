"""Counting the references' n-grams in all the texts of a list at once."""

from collections.abc import Iterator, Sequence

import numpy as np

SYMBOL = np.dtype("<i4")
_END = np.array(-1, SYMBOL).tobytes()


def lengths(texts: Sequence[bytes]) -> np.ndarray:
    return np.array([len(text) for text in texts]) // SYMBOL.itemsize


def ngram_counts(texts: Sequence[bytes], references: int, orders: int) -> Iterator[np.ndarray]:
    """For each order, how often each text holds each n-gram of the references, as (texts, n-grams).

    A text is an array of `SYMBOL`s, and the first texts are the references.
    """
    symbols = np.frombuffer(_END.join([*texts, b""]), SYMBOL)
    spans = lengths(texts) + 1
    owners, references_end = np.repeat(np.arange(len(texts)), spans), spans[:references].sum()
    # Where an n-gram of a reference ends, and which it is. Only those can grow into a longer one.
    places, ngrams = np.arange(-1, len(symbols) - 1), np.zeros(len(symbols), np.int64)
    for _ in range(orders):
        places += 1
        keys = ngrams << 32 | symbols[places]  # -1 at the end of a text
        wanted = keys[: np.searchsorted(places, references_end)]
        known = np.append(np.unique(wanted[wanted >= 0]), np.iinfo(np.int64).max)
        ngrams = np.searchsorted(known, keys)
        found = np.flatnonzero(known[ngrams] == keys)
        places, ngrams = places[found], ngrams[found]
        cells = owners[places] * len(known) + ngrams
        yield np.bincount(cells, minlength=len(texts) * len(known)).reshape(len(texts), -1)
