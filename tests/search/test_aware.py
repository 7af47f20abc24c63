import pytest

from simul.errors import SimulError
from simul.search.aware import Plan, tune_search
from simul.search.searcher import Searcher
from simul.search.settings import Settings
from simul.tuning.metrics import Bleu, Chrf
from simul.tuning.settings import Settings as TunerSettings
from tests.miniature import toy_sentences, toy_translation

SOURCES = toy_sentences(12)
REFERENCES = [[toy_translation(source)] for source in SOURCES]
MISLEADING = {"model": 1.0, "words": -12.0}


def right(engine, weights):
    sources = toy_sentences(20, seed=3)
    texts = Searcher(engine, Settings(beam=2), search_weights=weights).translate(sources)
    return sum(text == toy_translation(source) for source, text in zip(sources, texts, strict=True))


def test_the_models_weight_alone_is_the_plain_search(tiny_engine):
    plain, weighted = (Searcher(tiny_engine, search_weights=weights) for weights in (None, {"model": 2, "words": 0}))
    assert list(plain.translate(SOURCES)) == list(weighted.translate(SOURCES))


@pytest.mark.parametrize(
    ("method", "unfinished"), [("mert", "potential"), ("mira", "potential"), ("pro", "potential"), ("mert", "partial")]
)
def test_tuning_undoes_weights_that_prune_the_right_prefixes(tiny_engine, method, unfinished):
    plan = Plan(unfinished, search_beam=2)
    tuned = tune_search(tiny_engine, SOURCES, REFERENCES, Bleu(), TunerSettings(method), plan, MISLEADING)
    assert right(tiny_engine, MISLEADING) <= 10
    assert right(tiny_engine, tuned.weights) >= 17


def test_partial_scores_need_bleu(tiny_engine):
    with pytest.raises(SimulError, match="only BLEU"):
        tune_search(tiny_engine, SOURCES, REFERENCES, Chrf(), TunerSettings(), Plan("partial"))
