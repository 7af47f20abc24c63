import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU, CHRF

from simul.tuning.meteor import Meteor
from simul.tuning.metrics import Bleu, Chrf

PIECES = ["a ", "a ", "b ", "a b c d ", "A", " ", "\xa0", ".", ",", "5", "-", "&amp;", "<skipped>", "東京", "😀", "\0"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
sentences = st.tuples(st.lists(texts, min_size=3, max_size=3), st.lists(texts, min_size=2, max_size=2))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(Bleu(), BLEU()), (Bleu("zh"), BLEU(tokenize="zh")), (Chrf(), CHRF())],
    ids=["13a", "zh", "chrF"],
)
@settings(deadline=None, derandomize=True, max_examples=100)
@given(corpus=st.lists(sentences, min_size=1, max_size=3), count=st.integers(1, 2))
def test_scores_equal_sacrebleu(ours, theirs, corpus, count):
    lists, references = [own for own, _ in corpus], [both[:count] for _, both in corpus]
    sums = sum(map(ours.statistics, lists, references, strict=True))
    streams = list(zip(*references, strict=True))
    expected = [theirs.corpus_score(output, streams).score for output in zip(*lists, strict=True)]
    assert ours.score(sums) == pytest.approx(expected, abs=1e-9)
    assert ours.score(sums[0]) == pytest.approx(expected[0], abs=1e-9)


def test_meteor_matches_stems_against_the_best_reference():
    pytest.importorskip("nltk")
    meteor = Meteor("german")
    statistics = meteor.statistics(["die Katzen schlafen.", "schlafen die Katze", ""], ["nein", "Die Katze schlafen ."])
    in_one_chunk = 1 - 0.5 * (1 / 4) ** 3
    in_two_chunks = (1 - 0.5 * (2 / 3) ** 3) * 0.75 / (0.9 + 0.1 * 0.75)
    expected = 100 * np.array([in_one_chunk, in_two_chunks, 0])
    assert meteor.score(statistics) == pytest.approx(expected)
    assert meteor.score(statistics.sum(axis=0)) == pytest.approx(expected.mean())
