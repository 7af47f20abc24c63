"""Setting a policy's dial so that each lag comes true, and scoring it there."""

from itertools import batched
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from simul.agents.learned import DIAL_LAGS, LearnedPolicy
from simul.agents.rollouts import Player
from simul.evaluation.latency import laal

TOLERANCE = 0.1  # words. It is less over more than a hundred lines, whose mean is surer
MAX_TRIES = 7
MAX_SHIFT = 10.0  # short lines cannot reach a long lag, however the dial is set
BATCH = 256


class Score(NamedTuple):
    reward: float
    laals: list[float]  # at each of DIAL_LAGS


def set_dial(policy: LearnedPolicy, player: Player) -> Score:
    """Play every line at each lag, and move the dial by the secant method until the LAAL is that lag."""
    dial, wanted = policy.weights["dial"], np.array(DIAL_LAGS)
    rewards, laals = np.zeros(len(wanted)), np.zeros(len(wanted))
    slopes = -0.25 * np.sqrt(wanted)  # words of lag for each unit of the dial, until it has been measured
    moves, open_lags = np.zeros(len(wanted)), np.arange(len(wanted))
    tolerance = min(TOLERANCE, len(player.corpus) ** -0.5)
    for attempt in range(MAX_TRIES):
        before = laals.copy()
        rewards[open_lags], laals[open_lags] = _measure(policy, player, wanted[open_lags])
        if attempt:
            slopes[open_lags] = ((laals - before)[open_lags] / moves[open_lags]).clip(-2, -0.15)
        moves = (dial + ((wanted - laals) / slopes).clip(-3, 3)).clip(-MAX_SHIFT, MAX_SHIFT) - dial
        open_lags = np.flatnonzero((abs(wanted - laals) > tolerance) & (abs(moves) > 1e-3))
        if not len(open_lags) or attempt == MAX_TRIES - 1:
            break
        dial[open_lags] += moves[open_lags]
    return Score(float(rewards[1:-1].mean()), laals.tolist())


def _measure(policy: LearnedPolicy, player: Player, lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean reward and LAAL at each lag."""
    by_length = sorted(range(len(player.corpus)), key=lambda line: len(player.corpus.sources[line]))
    rewards, laals = [], []
    batches = list(batched([(line, lag) for line in by_length for lag in lags], BATCH, strict=False))
    for plays in tqdm(batches, "dial", leave=False, unit="batch", disable=None):
        lines, wanted = zip(*plays, strict=True)
        played = player.play(lines, wanted, lambda _, observations, masks: policy(observations, masks))
        rewards += played.returns.tolist()
        laals += [laal(e.delays, e.heard, len(e.reference.split())) for e in played.episodes]
    return np.reshape(rewards, (-1, len(lags))).mean(0), np.reshape(laals, (-1, len(lags))).mean(0)
