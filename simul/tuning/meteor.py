"""NLTK's METEOR, with exact and stem matches. It leaves out synonyms, which need a download and are English only."""

from collections.abc import Sequence
from functools import cache
from types import SimpleNamespace

import numpy as np
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from simul.errors import SimulError

_NO_SYNONYMS = SimpleNamespace(synsets=lambda _: ())


class Meteor:
    """The corpus score is the mean of the sentences' scores, so the statistics are a score and a 1."""

    name = "METEOR"

    def __init__(self, stemmer: str = "english") -> None:
        try:
            from nltk.stem.snowball import SnowballStemmer
            from nltk.translate.meteor_score import meteor_score
        except ImportError:
            raise SimulError("METEOR needs an extra: pip install 'simul-mt[meteor]'") from None
        if stemmer not in SnowballStemmer.languages:
            raise SimulError(f"the stemmer must be one of {', '.join(SnowballStemmer.languages)}, not {stemmer!r}")
        self._meteor = meteor_score
        self._stemmer = SimpleNamespace(stem=cache(SnowballStemmer(stemmer).stem))
        self._tokenize = Tokenizer13a()

    def statistics(self, hypotheses: Sequence[str], references: Sequence[str]) -> np.ndarray:
        theirs = [self._tokens(text) for text in references]
        scores = [
            self._meteor(theirs, self._tokens(text), stemmer=self._stemmer, wordnet=_NO_SYNONYMS) for text in hypotheses
        ]
        return np.column_stack([scores, np.ones(len(scores))])

    def score(self, sums: np.ndarray) -> np.ndarray:
        return 100 * sums[..., 0] / sums[..., 1]

    def _tokens(self, text: str) -> list[str]:
        return " ".join(map(self._tokenize, text.split())).split()  # by word, for the tokenizer's cache
