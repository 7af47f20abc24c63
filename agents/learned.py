"""The learned policy, in two parts.

The *judge* estimates whether the candidate is what the model would write if it had heard everything. The *head*
weighs that against how far behind the output is. A *dial* then shifts the head so that each lag comes true.

The same functions run on NumPy arrays when serving and on PyTorch tensors when training.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from simul.decoding.observation import FEATURES
from simul.decoding.observation import Feature as F
from simul.decoding.policy import Action
from simul.errors import SimulError
from simul.model.layout import MASKED, Array
from simul.model.pack import read_arrays

type Weights = Mapping[str, Array]

CERTAIN = 100.0  # a logit that outweighs any other
EARLIEST_START = 2  # words before the lag. A short sentence ends before an earlier start has been made up for
# A candidate should translate a word that was heard at least the lag ago, less this slack. Each word short costs it.
SLACK, HASTE_PENALTY = 2, 3.0
DIAL_LAGS = (1, 2, 3, 4, 6, 10)
PROBABILITIES = [
    F.CONFIDENCE,
    F.WEAKEST,
    F.RUNNER_UP,
    F.SHARPNESS,
    F.END_PROBABILITY,
    F.PREVIOUS_CONFIDENCE,
    F.GUESS_CONFIDENCE,
    F.ON_LAST_WORD,
    F.ON_PREVIOUS_WORD,
    F.NEXT_CONFIDENCE,
    F.NEXT_END_PROBABILITY,
    F.NEXT_ON_LAST_WORD,
]
# What the judge sees must not depend on the wanted lag.
EVIDENCE = [feature for feature in F if feature not in (F.LAG, F.MEAN_LAG, F.ENDED, F.COMPLETE)]
FLAGS = [F.AFTER_PUNCTUATION, F.ATTACHES, F.GUESSED, F.GUESS_CONFIDENCE, F.CONFIDENCE, F.ON_LAST_WORD]
COUNTS = [F.LAG, F.HEARD, F.READS_IN_A_ROW, F.WRITES_IN_A_ROW, F.SURVIVED, F.ALIGNED_DISTANCE]
SAFETY, BEHIND, DEBT = range(3)  # the head's first inputs
HEAD_INPUTS = 3 + len(FLAGS) + len(COUNTS)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    return np.log((probabilities + 1e-4) / (1.0001 - probabilities))


def judge_inputs(observations: np.ndarray) -> np.ndarray:
    evidence, odds = observations[:, EVIDENCE], log_odds(observations[:, PROBABILITIES].clip(0, 1))
    return np.concatenate([np.arcsinh(evidence), odds, observations[:, FEATURES:]], 1)


def layer(weights: Weights, name: str, inputs: Array) -> Array:
    # Row by row, or NumPy would start BLAS threads, which spin on the cores that the model needs.
    return (inputs[:, None] @ weights[f"{name}.weight"])[:, 0] + weights[f"{name}.bias"]


def judge(weights: Weights, inputs: Array) -> Array:
    """The log odds that each candidate is safe."""
    first = layer(weights, "judge.0", inputs).clip(min=0)
    return layer(weights, "judge.2", layer(weights, "judge.1", first).clip(min=0))[:, 0]


def head(weights: Weights, inputs: Array) -> Array:
    """The logit of each action, before the dial and the mask."""
    return inputs @ weights["head.direct"] + layer(weights, "head.1", layer(weights, "head.0", inputs).clip(min=0))


def pace(observations: np.ndarray, ratio: float) -> tuple[np.ndarray, np.ndarray]:
    """The next word's lag, and the summed lag of those written, each beyond what is wanted.

    `ratio` is the number of source words for each target word.
    """
    lag, written = observations[:, F.LAG], observations[:, F.WRITTEN]
    mean_lag = observations[:, F.MEAN_LAG] + (1 - ratio) * (written - 1) / 2
    return observations[:, F.HEARD] - ratio * written - lag, (mean_lag - lag) * written


class LearnedPolicy:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = dict(weights)
        self.hidden_states = len(weights["judge.0.weight"]) > len(EVIDENCE) + len(PROBABILITIES)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return (head(self.weights, self.head_inputs(observations)) + self.shifts(observations, masks)).argmax(1)

    def head_inputs(self, observations: np.ndarray) -> np.ndarray:
        inputs = np.empty((len(observations), HEAD_INPUTS), np.float32)
        behind, debt = pace(observations, self.weights["ratio"].item())
        inputs[:, SAFETY] = judge(self.weights, judge_inputs(observations)) / 2
        inputs[:, BEHIND] = behind / 2
        inputs[:, DEBT] = np.arcsinh(debt / 8)
        inputs[:, 3 : 3 + len(FLAGS)] = observations[:, FLAGS]
        inputs[:, 3 + len(FLAGS) :] = np.arcsinh(observations[:, COUNTS].clip(0, 12)) - 1.5
        return inputs

    def shifts(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """What the lag, through the dial, and the masks add to the head's logits."""
        shifts = ~masks * np.float32(MASKED)
        dial = np.interp(observations[:, F.LAG], DIAL_LAGS, self.weights["dial"])
        too_early = observations[:, F.HEARD] < observations[:, F.LAG] - EARLIEST_START
        haste = (observations[:, F.LAG] - SLACK - observations[:, F.ALIGNED_DISTANCE]).clip(min=0)
        restraint = CERTAIN * too_early + HASTE_PENALTY * haste
        shifts[:, Action.WRITE] += dial + np.where(observations[:, F.COMPLETE], CERTAIN, -restraint)
        shifts[:, Action.PREDICT] += dial / 2
        return shifts

    def to_bytes(self) -> bytes:
        return save({name: np.ascontiguousarray(array, np.float32) for name, array in self.weights.items()})


def read_policy(path: Path) -> LearnedPolicy:
    try:
        return LearnedPolicy(read_arrays(path))
    except KeyError:
        raise SimulError(f"{path} does not hold a policy") from None
