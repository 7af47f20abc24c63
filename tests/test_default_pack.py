"""The built-in pack, on the real model."""

import pytest
from sacrebleu import sentence_chrf

import simul
from simul.agents.learned import LearnedPolicy
from simul.decoding.lines import translate_whole
from simul.evaluation.instances import Instance
from simul.evaluation.latency import mean_latencies
from simul.files import DEMO_TALK, read_aligned, read_lines
from tests import interfaces

pytestmark = pytest.mark.usefixtures("user_cache")

LINES = [*read_lines(DEMO_TALK)[:5], "Thank you. Łukasz will show you https://example.org next."]


def test_it_translates_while_the_sentence_is_spoken(t5_engine):
    translator, source = simul.load(), "Today I want to talk about the work of an interpreter in a large city."
    [(text, delays)] = translator.translate(source)

    assert isinstance(translator.policy, LearnedPolicy)
    assert sentence_chrf(text, translate_whole(t5_engine, [source])).score > 60  # near what its bare base says
    assert delays[0] <= 4


@pytest.mark.parametrize("interface", ["python", "command_line", "eval", "environment", "websocket"])
def test_every_interface_gives_the_same_words_at_the_same_delays_in_fp32(interface, tmp_path):
    expected = list(simul.load(precision="fp32").translate(LINES))

    assert getattr(interfaces, f"through_{interface}")(LINES, "fp32", tmp_path) == expected


@pytest.mark.parametrize("lag", [2, 4])
def test_the_lag_comes_true(data, lag):
    sources, references = (lines[::8] for lines in read_aligned(data / "dev/ted2010.en", data / "dev/ted2010.de"))
    translations = simul.load(lag=lag).translate(sources)
    instances = [Instance(s, t.text, r, t.delays) for s, t, r in zip(sources, translations, references, strict=True)]

    assert mean_latencies(instances)["laal"] == pytest.approx(lag, abs=0.4)


def test_a_pytorch_device_has_the_shortlist_unless_fp32_is_asked_for():
    served, on_device = simul.load(), simul.load(device="cpu:0")
    [(wanted, _)], [(text, _)] = served.translate(LINES[0]), on_device.translate(LINES[0])

    assert on_device.engine.model.shortlist is not None
    assert sentence_chrf(text, [wanted]).score > 70
    assert simul.load(device="cpu:0", precision="fp32").engine.model.shortlist is None
