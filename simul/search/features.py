"""The features of a sentence's hypotheses. A line's features are the sums of its sentences'."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from simul.search.beam import Found
from simul.search.counts import Counts, explanation
from simul.transcripts.words import CLOSING, OPENING, split_words
from simul.tuning.metrics import Bleu, Chrf, Metric


class Rivals(NamedTuple):
    """One sentence and its hypotheses."""

    words: list[str]
    tokens: list[int]
    found: list[Found]
    texts: list[str]  # with their stand-ins, behind which there may be a megabyte


type Feature = Callable[[Rivals], Sequence[float]]

COUNTED = ("lm", "lexical", "lexical_reverse")  # these need a pack's counts


def available(counts: Counts | None, vocabulary: int) -> dict[str, Feature]:
    features: dict[str, Feature] = {
        "model": lambda rivals: [each.sums[0] for each in rivals.found],
        "normalised": lambda rivals: [each.score for each in rivals.found],
        "length": length,
        "untranslated": untranslated,
        "agreement_bleu": partial(agreement, Bleu),
        "agreement_chrf": partial(agreement, Chrf),
    }
    if counts is None:
        return features
    return features | {
        "lm": lambda rivals: [counts.fluency(each.tokens, vocabulary) for each in rivals.found],
        "lexical": lambda rivals: [explanation(counts.forward, rivals.tokens, each.tokens) for each in rivals.found],
        "lexical_reverse": lambda rivals: [
            explanation(counts.backward, each.tokens, rivals.tokens) for each in rivals.found
        ],
    }


def length(rivals: Rivals) -> list[float]:
    return [len(split_words(text)) / max(1, len(rivals.words)) for text in rivals.texts]


def untranslated(rivals: Rivals) -> list[float]:
    """Only words in lower case count, since names and numbers should be copied."""
    heard = {word for word in map(_bare, rivals.words) if word.islower()}
    return [
        sum(_bare(word) in heard for word in split_words(text)) / max(1, len(rivals.words)) for text in rivals.texts
    ]


def agreement(make_metric: Callable[[], Metric], rivals: Rivals) -> list[float]:
    """Each text's mean score, from 0 to 1, with each in turn as the reference: minimum Bayes risk."""
    metric, texts = make_metric(), rivals.texts
    statistics = {text: metric.statistics(texts, [text]) for text in dict.fromkeys(texts)}
    return (metric.score(np.stack([statistics[text] for text in texts])).mean(0) / 100).tolist()


def _bare(word: str) -> str:
    return word.strip(OPENING + CLOSING)
