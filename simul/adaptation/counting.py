"""Counting parallel text, for the features that rerank by a language model and a lexicon."""

from collections.abc import Iterable, Sequence

import numpy as np

from simul.adaptation.alignment import model_one
from simul.errors import SimulError
from simul.model.loading import load_tokenizer
from simul.model.pack import Pack
from simul.search.counts import BITS, Counts, Lookup, ngram_keys

MAX_TOKENS = 150  # a line has a link for each pair of tokens
LIKELY = 0.02  # weaker links are most of the lexicon's size


def count(pack: Pack, pairs: Iterable[tuple[str, str]]) -> Counts:
    """From sentences and their translations. The counts suit any pack with this vocabulary and pair."""
    _, tokenizer = load_tokenizer(pack)
    sources, targets = [], []
    for line, translation in pairs:
        source = [token for word in line.split() for token in tokenizer.encode_word(word)]
        target = tokenizer.encode_target(translation)
        if source and target and -1 not in target and max(len(source), len(target)) <= MAX_TOKENS:
            sources.append(source)
            targets.append(target)
    if not sources:
        raise SimulError("there are no usable lines to count")
    return Counts(*_language_model(targets), _lexicon(sources, targets), _lexicon(targets, sources))


def _language_model(targets: Sequence[list[int]]) -> tuple[Lookup, Lookup]:
    """Interpolated, with an absolute discount of 1, so that n-grams seen once need not be kept."""
    keys, counts = np.unique(np.concatenate([ngram_keys(target).ravel() for target in targets]), return_counts=True)
    contexts, context_of = np.unique(keys >> BITS, return_inverse=True)
    totals = np.bincount(context_of, counts)
    shares, remainders = (counts - 1) / totals[context_of], np.bincount(context_of) / totals
    return Lookup(keys[shares > 0], shares[shares > 0]), Lookup(contexts[remainders < 1], remainders[remainders < 1])


def _lexicon(given: list[list[int]], explained: list[list[int]]) -> Lookup:
    keys, probabilities = model_one(given, explained)
    return Lookup(keys[probabilities > LIKELY], probabilities[probabilities > LIKELY].clip(max=1))
