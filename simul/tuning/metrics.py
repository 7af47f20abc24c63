"""sacreBLEU's BLEU and chrF, as sufficient statistics and a formula that scores many sums of them at once."""

from collections.abc import Sequence
from functools import cache
from typing import Protocol

import numpy as np
from sacrebleu.metrics.bleu import BLEU, MAX_NGRAM_ORDER
from sacrebleu.metrics.chrf import CHRF

from simul.tuning.ngrams import SYMBOL, lengths, ngram_counts

_TINY = 1e-100  # a divisor in place of 0


class Metric(Protocol):
    name: str

    def statistics(self, hypotheses: Sequence[str], references: Sequence[str]) -> np.ndarray:
        """One list's (hypotheses, statistics), against the references of its sentence."""

    def score(self, sums: np.ndarray) -> np.ndarray:
        """Corpus scores from 0 to 100, for (..., statistics)."""


class Bleu:
    """The statistics are the length, the reference's length, the matches of each order and the n-grams of each."""

    name = "BLEU"

    def __init__(self, tokenize: str = "13a") -> None:
        self._tokenize = BLEU(tokenize=tokenize).tokenizer
        self._by_word = tokenize == "13a"  # none of its rules looks past a space, and words recur
        self._word_symbols = cache(self._symbols)
        self._vocabulary: dict[str, int] = {}

    def statistics(self, hypotheses: Sequence[str], references: Sequence[str]) -> np.ndarray:
        texts, count = [self._encode(text) for text in (*references, *hypotheses)], len(references)
        matches = [
            np.minimum(counts[count:], counts[:count].max(axis=0)).sum(axis=1)
            for counts in ngram_counts(texts, count, MAX_NGRAM_ORDER)
        ]
        own, theirs = lengths(texts[count:])[:, None], np.sort(lengths(texts[:count]))
        closest = theirs[np.abs(own - theirs).argmin(axis=1)]
        return np.column_stack([own, closest, *matches, np.maximum(own - np.arange(MAX_NGRAM_ORDER), 0)]).astype(float)

    def score(self, sums: np.ndarray) -> np.ndarray:
        length, reference_length, *counts = np.moveaxis(sums, -1, 0)
        product, smoothed = np.ones(()), np.ones(())
        for matches, ngrams in zip(counts[:MAX_NGRAM_ORDER], counts[MAX_NGRAM_ORDER:], strict=True):
            if not np.all(matches):
                smoothed = np.where(matches, smoothed, smoothed / 2)
                matches = np.where(matches, matches, smoothed)
            product = product * matches / np.where(ngrams, ngrams, np.inf)
        brevity = np.exp(np.minimum(1 - reference_length / np.maximum(length, _TINY), 0))
        return 100 * brevity * product ** (1 / MAX_NGRAM_ORDER) * (counts[0] > 0)

    def _encode(self, text: str) -> bytes:
        return b"".join(map(self._word_symbols, text.split())) if self._by_word else self._symbols(text.rstrip())

    def _symbols(self, text: str) -> bytes:
        ids = [self._vocabulary.setdefault(token, len(self._vocabulary)) for token in self._tokenize(text).split()]
        return np.array(ids, SYMBOL).tobytes()


class Chrf:
    """For each order, the statistics are the character n-grams, those of the best reference, and the matches."""

    name = "chrF"

    def statistics(self, hypotheses: Sequence[str], references: Sequence[str]) -> np.ndarray:
        texts = ["".join(text.split()).encode("utf-32-le") for text in (*references, *hypotheses)]
        count = len(references)
        by_order = [
            np.minimum(counts[count:, None], counts[:count]).sum(axis=2)
            for counts in ngram_counts(texts, count, CHRF.CHAR_ORDER)
        ]
        matches = np.stack(by_order, axis=2)  # (hypotheses, references, orders)
        ngrams = np.maximum(lengths(texts)[:, None] - np.arange(CHRF.CHAR_ORDER), 0)
        theirs = np.broadcast_to(ngrams[:count], matches.shape)
        each = np.concatenate([ngrams[count:, None] * (theirs > 0), theirs, matches], axis=2).astype(float)
        return each[np.arange(len(hypotheses)), self.score(each).argmax(axis=1)]

    def score(self, sums: np.ndarray) -> np.ndarray:
        precision, recall, orders = np.zeros((3, *sums.shape[:-1]))
        for own, theirs, matches in zip(*np.split(np.moveaxis(sums, -1, 0), 3), strict=True):
            precision += matches / np.maximum(own, _TINY)
            recall += matches / np.maximum(theirs, _TINY)
            orders += own > 0
        precision, recall = precision / np.maximum(orders, 1), recall / np.maximum(orders, 1)
        weight = CHRF.BETA**2
        return 100 * ((1 + weight) * precision * recall / np.maximum(weight * precision + recall, _TINY))
