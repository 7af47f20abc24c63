import numpy as np
import pytest

import simul
from simul.agents.catalog import POLICIES, PORTABLE
from simul.agents.learned import read_policy
from simul.api import Translator
from simul.decoding.observation import Feature
from simul.decoding.policy import Action
from simul.model.pack import FORMAT, Base, Manifest, write_pack
from simul.transcripts.words import split_words
from tests.envs.playing import play
from tests.miniature import toy_sentences

LINES = [*toy_sentences(5, seed=3), "the king sees 東京.", "the dog often sees the", "42"]


def guessing(observations, masks):
    """Anticipates whenever it may, and writes what it is then sure of."""
    sure = observations[:, Feature.CONFIDENCE] > 0.9
    return np.where(masks[:, Action.PREDICT], Action.PREDICT, np.where(sure, Action.WRITE, Action.READ))


def streamed(translator, line):
    """The text and the delays that a caller sees who sends one word at a time."""
    stream, words, text, delays = translator.stream(segments="client"), split_words(line), "", []
    for heard, word in enumerate(words, 1):
        before = text.split()
        text += "".join(update.stable for update in stream.send(word, end=heard == len(words)))
        unchanged = sum(old == new for old, new in zip(before, text.split(), strict=False))
        delays[unchanged:] = [heard] * (len(text.split()) - unchanged)
    return text, tuple(delays)


@pytest.mark.parametrize("policy", [*POLICIES, guessing])
def test_every_interface_gives_the_same_words_at_the_same_delays(tiny_engine, policy):
    translator = Translator(tiny_engine, policy, 2)
    horizon = getattr(translator.policy, "horizon", 1)
    for line, translation in zip(LINES, translator.translate(LINES), strict=True):
        episode, _ = play(tiny_engine, line, translator.policy, lag=2, horizon=horizon)
        assert streamed(translator, line) == (episode.output, episode.delays) == translation


def test_a_model_with_no_policy_gets_the_portable_one(tiny_folder):
    translator = simul.load(model=tiny_folder, lag=2)
    text, delays = streamed(translator, "the dog sees the ship.")

    assert translator.policy.to_bytes() == read_policy(PORTABLE).to_bytes()
    assert text == "der Hund sieht das Schiff."
    assert delays[0] < 5


def test_a_pack_gives_the_pair_and_the_window(tiny_folder, tmp_path):
    write_pack(tmp_path, Manifest(FORMAT, "en-nl", Base(str(tiny_folder)), window=2), {})
    translator = simul.load(model=tmp_path)
    assert (translator.pair, translator.engine.window) == ("en-nl", 2)
    assert simul.load(model=tmp_path, window=0).engine.window == 0


def test_a_pack_whose_base_has_gone(tmp_path):
    write_pack(tmp_path, Manifest(FORMAT, "en-de", Base(str(tmp_path / "gone"))), {})
    with pytest.raises(simul.SimulError, match="gone does not exist"):
        simul.load(model=tmp_path)


def test_a_pair_that_the_model_does_not_translate():
    with pytest.raises(simul.SimulError, match="not de-en"):
        simul.load("de-en", model="google-t5/t5-small")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lag": -1}, "lag must be"),
        ({"lag": float("nan")}, "lag must be"),
        ({"window": -1}, "window must be"),
        ({"pair": "german"}, "unknown pair"),
        ({"policy": "hasty"}, "unknown policy"),
        ({"precision": "int4"}, "unknown precision"),
        ({"device": "abacus"}, "cannot use the device"),
    ],
)
def test_bad_arguments(tiny_folder, arguments, message):
    with pytest.raises(simul.SimulError, match=message):
        simul.load(model=tiny_folder, **arguments)
