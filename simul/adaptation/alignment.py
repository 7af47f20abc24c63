"""Building a shortlist from parallel text."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from simul.adaptation.batches import Example
from simul.model.shortlist import WORD_START, Shortlist
from simul.model.tokenizer import SPACE, Tokenizer
from simul.search.counts import BITS, Lookup, link_keys

FREQUENT = 8192
TRANSLATIONS = 8  # kept for each source token
ITERATIONS = 5
LIKELY = 0.3  # a rarer succession wastes more than it saves


def build_shortlist(
    examples: Sequence[Example],
    tokenizer: Tokenizer,
    end_token: int,
    size: int = FREQUENT,
    inherited: Shortlist | None = None,
) -> Shortlist:
    """A new shortlist, or an inherited one with the translations that these examples add."""
    sources = [[token for word in e.source.split() for token in tokenizer.encode_word(word)] for e in examples]
    targets = [tokenizer.encode_target(example.target) for example in examples]
    counts = np.bincount(np.concatenate(targets), minlength=len(tokenizer.target_pieces))
    # With single characters always at hand, any word can still be spelled.
    counts[[end_token, *(t for t, piece in enumerate(tokenizer.target_pieces) if len(piece) == 1)]] = counts.max()
    frequent = inherited.frequent if inherited else np.sort(np.argsort(-counts, kind="stable")[:size])
    common = set(frequent.tolist())
    translations = _align(sources, [[token for token in target if token not in common] for target in targets])

    if inherited:
        for token in range(len(tokenizer.source_pieces)):
            translations[token] += inherited.related(token)

    spellings = defaultdict(list)
    for token, piece in enumerate(tokenizer.target_pieces):
        if piece:
            spellings[_spelling(piece)].append(token)
    related = [
        sorted({*translations[token], *spellings[_spelling(piece)]} - common) if piece else []
        for token, piece in enumerate(tokenizer.source_pieces)
    ]
    starts = np.cumsum([0, *map(len, related)])
    successions = inherited.successions if inherited else _successions(targets, tokenizer)
    return Shortlist(
        frequent, starts, np.array([token for tokens in related for token in tokens], np.int32), successions
    )


def _successions(targets: list[list[int]], tokenizer: Tokenizer) -> np.ndarray:
    """How words usually go on. The engine checks these guesses for less than decoding them one by one costs."""
    starts_word = [piece.startswith(SPACE) for piece in tokenizer.target_pieces]
    counts: defaultdict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    for target in targets:
        for before, last, following in zip([WORD_START, *target], target, target[1:], strict=False):
            counts[WORD_START if starts_word[last] else before, last][following] += 1
    rows = []
    for context, followers in counts.items():
        if inner := [token for token in followers if not starts_word[token]]:
            best = max(inner, key=followers.__getitem__)
            if followers[best] >= max(2, LIKELY * followers.total()):
                rows.append((*context, best))
    return np.array(rows, np.int32).reshape(-1, 3)


def _spelling(piece: str) -> str:
    """A copied word may change its case, or join a compound."""
    return piece.removeprefix(SPACE).lower()


def model_one(sources: list[list[int]], targets: list[list[int]]) -> Lookup:
    """By IBM Model 1, how often each source token is translated by each target token that it has met."""
    links = np.concatenate([link_keys(*pair).ravel() for pair in zip(sources, targets, strict=True)])
    sizes = np.repeat([len(source) for source in sources], [len(target) for target in targets])
    owners = np.repeat(np.arange(len(sizes)), sizes)  # each link's place in the targets
    pairs, pair_of_link = np.unique(links, return_inverse=True)
    heard_counts = np.bincount(np.concatenate(sources).astype(int))[pairs >> BITS]
    probabilities = np.ones(len(pairs))
    for _ in range(ITERATIONS):
        weights = probabilities[pair_of_link]
        probabilities = np.bincount(pair_of_link, weights / np.bincount(owners, weights)[owners]) / heard_counts
    return Lookup(pairs, probabilities)


def _align(sources: list[list[int]], targets: list[list[int]]) -> defaultdict[int, list[int]]:
    """Each source token's likeliest translations, among the target tokens given."""
    translations = defaultdict[int, list[int]](list)
    pairs, probabilities = model_one(sources, targets)
    for pair in pairs[np.argsort(-probabilities, kind="stable")[: np.count_nonzero(probabilities > 1e-3)]].tolist():
        heard, token = divmod(pair, 1 << BITS)
        if len(translations[heard]) < TRANSLATIONS:
            translations[heard].append(token)
    return translations
