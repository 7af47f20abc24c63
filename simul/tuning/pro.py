"""Pairwise ranking optimisation (Hopkins and May, 2011): a classifier learns which of two hypotheses is better."""

from collections.abc import Iterator

import numpy as np

from simul.tuning.settings import Settings
from simul.tuning.table import Table

ROUNDS = 4
DRAWN, KEPT = 5000, 50  # pairs in each list
PENALTIES = (1e-1, 1e-3, 1e-5, 1e-7)  # on the squared weights, beside the mean loss


def pro(table: Table, start: np.ndarray, settings: Settings) -> Iterator[np.ndarray]:
    from scipy.optimize import minimize  # slow to load, and most tuners do without

    rng = np.random.default_rng(settings.seed)
    weights, chosen = start, []
    for _ in range(ROUNDS):
        # Against the last round's output alone, the length would swing from too long to too short.
        chosen.append(table.choose(weights))
        gains = table.gains(np.concatenate(chosen))
        better, worse = np.hstack([span.start + _pairs(gains[span], rng) for span in table.spans])
        if not len(better):
            return
        differences = table.features[better] - table.features[worse]
        for penalty in PENALTIES:
            weights = minimize(_loss, weights, (differences, penalty), "L-BFGS-B", jac=True, tol=penalty / 1e4).x
            yield weights


def _pairs(gains: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Of some random pairs, those that differ most, as two rows with the better hypotheses in the first."""
    first, second = rng.integers(len(gains), size=(2, min(DRAWN, 2 * len(gains) ** 2 + KEPT)))
    gaps = gains[first] - gains[second]
    kept = np.argpartition(-np.abs(gaps), KEPT)[:KEPT]
    kept = kept[gaps[kept] != 0]
    pairs = np.array([first[kept], second[kept]])
    return np.where(gaps[kept] > 0, pairs, pairs[::-1])


def _loss(weights: np.ndarray, differences: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
    """Logistic loss and its gradient."""
    margins = differences @ weights
    losses = np.maximum(-margins, 0) + np.log1p(np.exp(-np.abs(margins)))
    gradient = np.expm1(-losses) @ differences / len(losses)
    return losses.mean() + penalty * weights @ weights / 2, gradient + penalty * weights
