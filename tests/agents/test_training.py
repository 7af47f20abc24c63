import json
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load, load_file

from simul import SimulError
from simul.agents import warm_start
from simul.agents.catalog import PORTABLE
from simul.agents.dial import set_dial
from simul.agents.learned import DIAL_LAGS, SAFETY
from simul.agents.settings import AGENTS, Settings
from simul.agents.training import CURVE, LEARNERS, train
from simul.decoding.engine import Engine
from simul.decoding.observation import FEATURES, Feature
from simul.envs import Action
from simul.model.pack import POLICY, read_pack
from tests.agents.toy import play_all, toy_lines, toy_player
from tests.interruption import interrupt

QUICK = Settings(warm_start=24, iterations=3, episodes=16, dev_lines=2, learning_rate=0.05)


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(warm_start, "MIN_STEPS", 30)
    monkeypatch.setattr("simul.agents.dial.MAX_TRIES", 2)
    monkeypatch.setattr("simul.agents.searn.ASKED", 0.4)
    monkeypatch.setattr("simul.agents.training.CHECKS", 1)


@pytest.fixture
def run(tiny_engine, tmp_path):
    def run(name, **changes):
        train(tiny_engine, toy_lines(30), tmp_path / name, replace(QUICK, **changes))
        return {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}

    return run


@pytest.mark.parametrize("agent", AGENTS)
def test_a_seed_gives_the_same_pack_however_often_the_run_is_interrupted(run, tmp_path, agent):
    unbroken = run("unbroken", agent=agent)

    for owner, name in (warm_start, "collect"), (LEARNERS[agent], "improve"):
        with interrupt(owner, name, after=1):
            run("resumed", agent=agent)
    with interrupt(LEARNERS[agent], "improve", after=1):
        run("resumed", agent=agent)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(warm_start, "collect")  # starting again would give the same pack too
        assert run("resumed", agent=agent) == unbroken
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "unbroken"]
    assert [point["iteration"] for point in json.loads(unbroken[CURVE])] == [0, 1, 2, 3]


def test_another_seed_gives_another_policy(run):
    assert run("first", iterations=0)[POLICY] != run("second", iterations=0, seed=1)[POLICY]


def test_with_no_warm_start_the_models_own_policy_is_trained_further(run, tiny_engine, tmp_path, monkeypatch):
    first = load(run("first", iterations=0)[POLICY])
    monkeypatch.delattr(warm_start, "collect")
    engine = Engine(replace(tiny_engine.model, pack=read_pack(tmp_path / "first")), tiny_engine.context.guesser)
    train(engine, toy_lines(30), tmp_path / "second", replace(QUICK, warm_start=0, iterations=1))
    second = load_file(tmp_path / "second" / POLICY)
    for name in "judge.0.weight", "ratio":
        np.testing.assert_array_equal(second[name], first[name])


def test_with_no_warm_start_a_bare_model_gets_the_portable_policy_at_its_own_pace(tiny_engine, tmp_path):
    sources, _ = toy_lines(30)
    doubled = [f"{line} {line}" for line in sources]
    train(tiny_engine, (sources, doubled), tmp_path / "pack", replace(QUICK, warm_start=0, iterations=0))
    weights = load_file(tmp_path / "pack" / POLICY)
    np.testing.assert_array_equal(weights["judge.0.weight"], load_file(PORTABLE)["judge.0.weight"])
    assert weights["ratio"] == 0.5


def test_the_round_that_is_best_on_dev_is_kept(run, monkeypatch):
    def ruin(learner, random):
        learner.policy.weights["head.1.bias"][:] = [0, 50, 0]  # writes without listening
        return 0.0

    monkeypatch.setattr(LEARNERS["ppo"], "improve", ruin)
    assert run("ruined", iterations=1)[POLICY] == run("warm", iterations=0)[POLICY]


def test_a_checkpoint_of_other_settings_is_refused(run):
    with interrupt(LEARNERS["ppo"], "improve", after=0):
        run("pack")
    with pytest.raises(SimulError, match="other settings"):
        run("pack", seed=1)


def test_the_dial_makes_the_lags_that_the_lines_allow_come_true(tiny_engine, policy, monkeypatch):
    monkeypatch.undo()
    policy.weights["dial"][:] = 2
    policy.weights["head.direct"][SAFETY] /= 6  # the toy's judge is too sure for any dial to outweigh
    laals = set_dial(policy, toy_player(tiny_engine, 12)).laals
    np.testing.assert_allclose(laals[1:4], DIAL_LAGS[1:4], atol=0.3)


def test_even_a_sure_policy_starts_at_most_two_words_early(tiny_engine, policy):
    policy.weights["head.1.bias"][Action.WRITE] = 50
    episodes = play_all(toy_player(tiny_engine, 12), policy, 5).episodes
    assert {episode.delays[0] for episode in episodes} == {3}


def test_a_long_lag_holds_back_a_candidate_for_a_recent_word(policy):
    observations = np.zeros((3, FEATURES), np.float32)
    observations[:, [Feature.LAG, Feature.HEARD]] = 6, 12
    observations[:, Feature.ALIGNED_DISTANCE] = 1, 4, 9
    recent, due, old = policy.shifts(observations, np.ones((3, len(Action)), bool))[:, Action.WRITE]
    assert recent < due == old
