from dataclasses import replace

import numpy as np
import pytest
import torch

from simul.adaptation import batches, training
from simul.adaptation.adapt import adapt
from simul.adaptation.paths import lay_out
from simul.adaptation.settings import TARGETS, Settings
from simul.decoding.lines import translate_whole
from simul.model.adapter import read_adapter
from simul.model.critics import CRITICS
from simul.model.pack import ADAPTER, CARD, resolve
from simul.search.criticism import critics
from simul.search.features import Rivals
from simul.search.searcher import Searcher
from tests.interruption import interrupt
from tests.miniature import torch_engine, toy_sentences, toy_translation

QUICK = Settings(steps=4, rank=2, batch_words=60)
SOURCES = toy_sentences(120)
LINES = SOURCES, [toy_translation(source) for source in SOURCES]


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr("simul.adaptation.adapt.DEV_WORDS", {"cpu": 100})
    monkeypatch.setattr(training, "CHECKS", 2)


@pytest.fixture
def run(tiny_folder, tmp_path):
    def run(name, lines=LINES, model=tiny_folder, **changes):
        return adapt(resolve(None, model), lines, tmp_path / name, replace(QUICK, **changes))

    return run


def test_references_teach_a_new_translation_and_a_second_adapter_keeps_it(run, tiny_engine, tmp_path):
    test = ["the dog often sees the ship.", "the king finds the horse and the bed sees."]
    wanted = [toy_translation(source).replace("sieht", "hört") for source in test]
    lines = SOURCES, [reference.replace("sieht", "hört") for reference in LINES[1]]
    assert translate_whole(tiny_engine, test) == [toy_translation(source) for source in test]

    run("first", lines, steps=50, rank=4, learning_rate=0.02, batch_words=120)
    run("second", lines, model=tmp_path / "first", steps=1)

    for name in "first", "second":
        assert translate_whole(torch_engine(tmp_path / name), test) == wanted
    first, second = (read_adapter(tmp_path / name / ADAPTER) for name in ("first", "second"))
    for layer, (down, up) in first.items():
        assert len(second[layer][0]) == 4 + QUICK.rank
        torch.testing.assert_close((second[layer][0][:4], second[layer][1][:, :4]), (down, up))


@pytest.mark.parametrize(("targets", "word_level"), [*((kind, 0) for kind in TARGETS), ("references", 1)])
def test_each_kind_of_target_trains_the_model(run, targets, word_level):
    curve = run("pack", (SOURCES[:30], LINES[1][:30]), targets=targets, word_level=word_level, steps=2)
    assert [point["step"] for point in curve] == [0, 1, 2]
    assert curve[0]["dev_accuracy"] > 0.5
    assert 0 < abs(curve[-1]["dev_loss"] - curve[0]["dev_loss"]) < 1


@pytest.mark.parametrize(("share", "windows"), [(0, {3}), (1, {0, 1, 2, 4})])
def test_training_is_at_the_packs_window_but_for_the_share_of_others(
    tiny_folder, tmp_path, monkeypatch, share, windows
):
    seen = set()
    monkeypatch.setattr(batches, "lay_out", lambda paths: seen.add(paths[0].window) or lay_out(paths))
    adapt(resolve(None, tiny_folder).with_window(3), LINES, tmp_path / "pack", replace(QUICK, other_windows=share))
    assert seen == windows


def test_an_interrupted_run_resumes_to_the_same_pack(run, tmp_path):
    unbroken = run("unbroken")
    with interrupt(torch.Tensor, "backward", after=3):
        run("resumed")
    with pytest.MonkeyPatch.context() as patch:
        backward, steps = torch.Tensor.backward, []
        patch.setattr(torch.Tensor, "backward", lambda loss: steps.append(1) or backward(loss))
        assert run("resumed") == unbroken

    assert len(steps) == 2
    assert (tmp_path / "resumed" / ADAPTER).read_bytes() == (tmp_path / "unbroken" / ADAPTER).read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "unbroken"]


@pytest.mark.parametrize("critic", CRITICS)
def test_a_critic_learns_to_prefer_the_right_translation_and_leaves_the_translator(run, tmp_path, critic):
    # The miniature model can write only German, so that is the source that it reconstructs.
    order, steps = (-1, 2) if critic == "reconstruction" else (1, 150)
    run("pack", LINES[::order], critic=critic, steps=steps, rank=16, learning_rate=0.03, batch_words=120)
    engine = torch_engine(tmp_path / "pack")
    assert set(engine.model.pack.parts) == {CRITICS[critic].part, CARD}

    score, unseen = critics(engine.model)[critic], toy_sentences(20, seed=7)
    sources, texts = (unseen, [toy_translation(line) for line in unseen])[::order]
    best = [np.argmax(score(Rivals(source.split(), [], [], texts))) for source in sources]
    assert np.mean([texts[chosen] == text for chosen, text in zip(best, texts, strict=True)]) >= 0.7

    [hypotheses] = Searcher(engine, weights={critic: 1}).nbest(unseen[:1])
    scores = [hypothesis.features[critic] for hypothesis in hypotheses]
    assert scores == sorted(scores, reverse=True) != scores[::-1]
