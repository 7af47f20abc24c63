"""Tuning on plain arrays. A tuner proposes weights for a whitened table; the best on the original table wins."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from simul.tuning.lp_mert import lp_mert
from simul.tuning.mert import mert, powell
from simul.tuning.mira import mira
from simul.tuning.pro import pro
from simul.tuning.settings import Settings
from simul.tuning.table import Table, top_rows, unit
from simul.tuning.whitening import whiten

type Tuner = Callable[[Table, np.ndarray, Settings], Iterator[np.ndarray]]

TUNERS: dict[str, Tuner] = {"mert": mert, "powell": powell, "pro": pro, "mira": mira, "lp-mert": lp_mert}
NUDGE = 1e-6


def tune(table: Table, start: np.ndarray, settings: Settings) -> np.ndarray:
    """Weights that score higher on the table than `start`, with 1 as the largest magnitude; or else `start`."""
    white, to_original, from_original = whiten(table)
    if not white.features.size:
        return start
    # Weights of zero leave hypotheses tied, and rounding would then choose among them.
    nudge = NUDGE * np.random.default_rng(settings.seed).normal(size=len(from_original))
    proposals = TUNERS[settings.method](white, unit(unit(from_original @ start) + nudge), settings)
    originals = (to_original @ weights for weights in proposals)
    scaled = (weights / np.abs(weights).max() for weights in originals if weights.any())
    columns = np.ascontiguousarray(table.features.T)
    return max(chain([start], scaled), key=lambda weights: table.score(top_rows(_sums(columns, weights), table.sizes)))


def _sums(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Added in order, as reranking adds them. A matrix product could round equal rows apart."""
    sums = np.zeros(columns.shape[1])
    for column, weight in zip(columns, weights, strict=True):
        sums += column * weight
    return sums


def fit_totals(table: Table, totals: np.ndarray) -> np.ndarray:
    """The weights that best explain a decoder's total scores: its own, if the totals are weighted sums."""
    features = table.centred(table.features)
    spreads = features.std(axis=0)
    spreads[spreads == 0] = np.inf
    return np.linalg.lstsq(features / spreads, table.centred(totals))[0] / spreads
