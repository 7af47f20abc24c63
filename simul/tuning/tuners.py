"""Tuning on plain arrays. A tuner proposes weights for a whitened table; the best on the original table wins."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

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
    features = csr_array(table.features)  # sums as reranking does, to the last bit, so ties fall the same way
    return max(chain([start], scaled), key=lambda weights: table.score(top_rows(features @ weights, table.sizes)))


def fit_totals(table: Table, totals: np.ndarray) -> np.ndarray:
    """The weights that best explain a decoder's total scores: its own, if the totals are weighted sums."""
    features = table.centred(table.features)
    spreads = features.std(axis=0)
    spreads[spreads == 0] = np.inf
    return np.linalg.lstsq(features / spreads, table.centred(totals))[0] / spreads
