import numpy as np
import pytest
from sacrebleu import sentence_chrf

from simul.adaptation.counting import count
from simul.errors import SimulError
from simul.search import features
from simul.search.counts import EDGE, explanation, next_keys, ngram_keys, read_counts
from simul.search.searcher import Searcher
from simul.tuning.metrics import Chrf
from tests.miniature import toy_sentences, toy_translation


@pytest.fixture(scope="module")
def counts(tiny_engine, tmp_path_factory):
    path = tmp_path_factory.mktemp("counts") / "counts.safetensors"
    path.write_bytes(count(tiny_engine.model.pack, [(s, toy_translation(s)) for s in toy_sentences(400)]).to_bytes())
    return read_counts(path)


def rivals(source, *texts):
    return features.Rivals(source.split(), [], [], list(texts))


def test_agreement_is_the_expected_score():
    texts = ["der Hund sieht das Schiff.", "der Hund sieht das Bett.", "die Frau malt."]
    expected = [np.mean([sentence_chrf(text, [other]).score for other in texts]) / 100 for text in texts]
    assert features.agreement(Chrf, rivals("", *texts)) == pytest.approx(expected)


def test_names_and_numbers_are_not_untranslated():
    found = features.untranslated(rivals("Anna sees 3 ships.", "Anna sieht 3 Schiffe.", "Anna sieht 3 ships."))
    assert found == [0, 1 / 4]


@pytest.mark.parametrize("context", ["", "der", "der Hund", "Hund der"])
def test_the_language_model_sums_to_one(tiny_engine, counts, context):
    vocabulary = tiny_engine.model.config.target_vocabulary
    before = tiny_engine.model.tokenizer.encode_target(context)
    keys = np.array([ngram_keys([*before, token])[:, -2] for token in [*range(vocabulary), EDGE]]).T
    assert (next_keys(np.array([before] * (vocabulary + 1), int), np.arange(vocabulary + 1), vocabulary) == keys).all()
    assert counts.probabilities(keys, vocabulary).sum() == pytest.approx(1, abs=2e-3)


def test_the_language_model_knows_genders_and_the_lexicon_words(tiny_engine, counts):
    tokenizer, vocabulary = tiny_engine.model.tokenizer, tiny_engine.model.config.target_vocabulary
    right, ungrammatical, wrong = map(tokenizer.encode_target, ["der Hund mag.", "das Hund mag.", "der Fisch mag."])
    source = [token for word in ("the", "dog", "likes.") for token in tokenizer.encode_word(word)]
    assert counts.fluency(right, vocabulary) > counts.fluency(ungrammatical, vocabulary)
    assert explanation(counts.forward, source, right) > explanation(counts.forward, source, wrong)
    assert explanation(counts.backward, right, source) > explanation(counts.backward, wrong, source)


@pytest.mark.parametrize(
    ("name", "message"),
    [("lm", "has no counts"), ("reconstruction", "has no reconstruction"), ("luck", "the features are model")],
)
def test_a_weight_needs_its_feature(tiny_engine, name, message):
    Searcher(tiny_engine, weights={"model": 1, name: 0})
    with pytest.raises(SimulError, match=message):
        Searcher(tiny_engine, weights={name: 1})
