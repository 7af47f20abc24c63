import numpy as np
import pytest
import torch

from simul.agents.learned import SAFETY
from simul.agents.rollouts import Player
from simul.agents.settings import AGENTS, Settings
from simul.agents.training import LEARNERS
from simul.envs import Action
from simul.envs.corpus import Corpus
from tests.agents.toy import play_all, toy_player


def improve(policy, player, rounds, **settings):
    torch.manual_seed(0)
    learner = LEARNERS[settings["agent"]](policy, player, Settings(**settings))
    for number in range(rounds):
        learner.improve(np.random.default_rng(number))


def guess_first(episode):
    """Pays for PREDICT on the first word, and fines it everywhere else.

    With a fine as large as the pay, REINFORCE stops trying PREDICT before it has found where it pays.
    """
    return (episode.actions[-1] == Action.PREDICT) * (1.0 if episode.heard == 1 else -0.2)


@pytest.mark.parametrize(
    ("agent", "rounds", "episodes", "rate"),
    [("reinforce", 40, 16, 0.05), ("ppo", 10, 16, 0.05), ("searn", 10, 256, 0.1)],
)
def test_each_agent_finds_a_planted_best_policy(tiny_engine, policy, agent, rounds, episodes, rate):
    policy.weights["head.direct"][:, Action.PREDICT] = policy.weights["head.1.bias"][Action.PREDICT] = 0
    unseen = toy_player(tiny_engine, 20, seed=1, reward=guess_first)
    assert play_all(unseen, policy, 3).returns.mean() < 0.5

    player = toy_player(tiny_engine, 100, reward=guess_first)
    improve(policy, player, rounds, agent=agent, episodes=episodes, learning_rate=rate)

    assert play_all(unseen, policy, 3).returns.tolist() == [1] * 20


def share_waiting_just_for_nouns(player, policy):
    """At the best setting of the dial, since no agent sets the pace."""
    shares = []
    for dial in np.linspace(-16, 0, 9):
        policy.weights["dial"][:] = dial
        episodes = play_all(player, policy, 2).episodes
        shares.append(
            np.mean([e.delays == tuple(n + (w == "the") for n, w in enumerate(e.source.split(), 1)) for e in episodes])
        )
    return max(shares)


def test_searn_learns_from_the_default_reward_to_wait_for_the_noun(tiny_engine, policy):
    policy.weights["head.direct"][SAFETY] = 0
    unseen, dial = toy_player(tiny_engine, 20, seed=1), policy.weights["dial"].copy()
    assert share_waiting_just_for_nouns(unseen, policy) < 0.3

    policy.weights["dial"][:] = dial
    improve(policy, toy_player(tiny_engine, 100), 6, agent="searn", learning_rate=0.03)

    assert share_waiting_just_for_nouns(unseen, policy) > 0.6


def test_searn_leaves_the_pace_to_the_dial(tiny_engine, policy):
    def haste(episode):
        return -float(np.mean(episode.delays)) if episode.done else 0.0

    player = toy_player(tiny_engine, 20, reward=haste)
    policy.weights["head.direct"][SAFETY] = 0
    before = play_all(player, policy, 4).returns.mean()
    improve(policy, player, 3, agent="searn", learning_rate=0.02)

    assert play_all(player, policy, 4).returns.mean() == pytest.approx(before, abs=0.5)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("line", ["dog.", "the dog sees the ship."], ids=["no choice", "no difference"])
def test_a_round_with_nothing_to_learn_changes_nothing(tiny_engine, policy, warm_weights, agent, line):
    player = Player(tiny_engine, Corpus(tiny_engine, [line]), lambda episode: 0.3 * episode.done, False)
    policy.weights["head.1.bias"][Action.PREDICT] = -100  # or Searn would learn that guesses are wasted
    improve(policy, player, 2, agent=agent, episodes=8)
    np.testing.assert_allclose(policy.weights["head.direct"], warm_weights["head.direct"], atol=1e-3)
