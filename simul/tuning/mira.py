"""Batch MIRA (Cherry and Foster, 2012): list by list, move towards a hope hypothesis and away from a feared one."""

from collections.abc import Iterator

import numpy as np

from simul.tuning.settings import Settings
from simul.tuning.table import Table

EPOCHS = 60
MAX_STEP = 0.01  # the paper's C


def mira(table: Table, start: np.ndarray, settings: Settings) -> Iterator[np.ndarray]:
    """Yields the average of all weights so far, after each pass over the lists."""
    rng = np.random.default_rng(settings.seed)
    lists = [np.ascontiguousarray(table.features[span]) for span in table.spans]
    weights = MAX_STEP * start  # long weights would drown the gains, and hope only for what they already choose
    summed = weights.copy()
    for _ in range(EPOCHS):
        gains = table.gains(table.choose(summed))
        for number in rng.permutation(len(lists)):
            weights += _step(lists[number], gains[table.spans[number]], weights)
            summed += weights
        yield summed.copy()


def _step(features: np.ndarray, gains: np.ndarray, weights: np.ndarray) -> np.ndarray | float:
    scores = features @ weights
    hope, fear = (scores + gains).argmax(), (scores - gains).argmax()
    loss = gains[hope] - gains[fear] - (scores[hope] - scores[fear])
    if loss <= 0:
        return 0.0
    difference = features[hope] - features[fear]
    return difference * (loss / max(difference @ difference, loss / MAX_STEP))
