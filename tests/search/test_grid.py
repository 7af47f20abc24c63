import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simul.decoding.engine import Engine
from simul.errors import SimulError
from simul.guidance.glossary import Glossary
from simul.guidance.guide import Guide
from simul.search.searcher import Searcher
from simul.search.settings import Settings
from simul.search.task import Line
from tests.miniature import torch_engine, toy_sentences, toy_translation, write_marian

WORDS = ["der", "Hund", "Hunde", "Frau", "oft", "malt", "Bett.", "Zebra", "東京", "Łukasz", "X1", "3,5", "?"]
phrase = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(" ".join)


@pytest.fixture(scope="module", params=["trained", "random"])
def engine(request, tiny_engine, tmp_path_factory):
    if request.param == "trained":
        return tiny_engine
    write_marian(folder := tmp_path_factory.mktemp("random"))
    return torch_engine(folder)


@given(
    st.sampled_from([*toy_sentences(5), "Łukasz sees the dog.", "", "42"]),
    st.just("") | phrase,
    st.lists(phrase, max_size=3),
    st.sampled_from([Settings(beam=1), Settings(beam=3), Settings(sample=2)]),
)
def test_every_hypothesis_has_the_prefix_and_holds_every_phrase(engine, source, prefix, phrases, settings):
    [hypotheses] = Searcher(engine, settings).nbest([Line(source, prefix, phrases)])
    assert hypotheses
    for hypothesis in hypotheses:
        assert hypothesis.text.startswith(prefix)
        assert "Łukasz" in hypothesis.text or "Łukasz" not in source
        for wanted in phrases:
            assert re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", hypothesis.text)


def test_a_phrase_that_is_written_anyway_changes_nothing(tiny_engine):
    source = "the dog often sees the ships."
    lines = [Line(source, phrases=["das Schiffe", "Hund"]), Line(source, "der Hund oft", ["Hund"])]
    assert list(Searcher(tiny_engine).translate(lines)) == [toy_translation(source)] * 2


def test_a_phrase_takes_the_place_that_suits_it(tiny_engine):
    [text] = Searcher(tiny_engine).translate([Line("the dog often sees the ship.", phrases=["Bett"])])
    assert text == "der Hund oft sieht das Bett."


def test_each_mention_of_a_glossary_term_is_written(tiny_engine):
    engine = Engine(tiny_engine.model)
    engine.guide = Guide(Glossary([("dog", "Dackel"), ("ship", "東京"), ("king", "Fürst")]))
    [hypotheses] = Searcher(engine, Settings(beam=4)).nbest(["the dog sees the ship and the king hears the dog."])
    for hypothesis in hypotheses:
        assert all(hypothesis.text.count(term) >= count for term, count in [("Dackel", 2), ("東京", 1), ("Fürst", 1)])


def test_phrases_must_be_a_list(tiny_engine):
    with pytest.raises(SimulError, match="list of phrases"):
        list(Searcher(tiny_engine).translate([Line("the dog sees.", phrases="Hund")]))
