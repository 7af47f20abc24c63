"""Batch MIRA (Cherry and Foster, 2012): list by list, move towards a hope hypothesis and away from a feared one."""

from collections.abc import Iterator

import numpy as np

from simul.tuning.settings import Settings
from simul.tuning.table import Table

EPOCHS = 20
MAX_STEPS = (0.01, 0.1, 1)  # the paper's C: the first suits many noisy lists, and the last a few clean ones


def mira(table: Table, start: np.ndarray, settings: Settings) -> Iterator[np.ndarray]:
    """Yields the average of a run's weights so far, after each pass over the lists."""
    rng = np.random.default_rng(settings.seed)
    lists = [np.ascontiguousarray(table.features[span]) for span in table.spans]
    weights = MAX_STEPS[0] * start  # long weights would drown the gains, and hope only for what they already choose
    for max_step in MAX_STEPS:
        summed = weights.copy()
        for _ in range(EPOCHS):
            gains = table.gains(table.choose(summed))
            for number in rng.permutation(len(lists)):
                weights += _step(lists[number], gains[table.spans[number]], weights, max_step)
                summed += weights
            yield summed.copy()


def _step(features: np.ndarray, gains: np.ndarray, weights: np.ndarray, max_step: float) -> np.ndarray | float:
    scores = features @ weights
    hope, fear = (scores + gains).argmax(), (scores - gains).argmax()
    loss = gains[hope] - gains[fear] - (scores[hope] - scores[fear])
    if loss <= 0:
        return 0.0
    difference = features[hope] - features[fear]
    return difference * (loss / max(difference @ difference, loss / max_step))
