"""The one table that every tuner works on. It knows no text, so any group of rivals can be a list."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simul.errors import SimulError

CONTEXT = 10  # how many average sentences a hypothesis is scored beside


@dataclass(frozen=True)
class Table:
    """A row for each hypothesis, list after list. Weights choose each list's top row, and the first of equals."""

    features: np.ndarray  # (hypotheses, features)
    statistics: np.ndarray  # (hypotheses, statistics)
    sizes: np.ndarray  # (lists,)
    metric: Callable[[np.ndarray], np.ndarray]  # sums of statistics (..., statistics) -> scores (...), higher is better

    def __post_init__(self) -> None:
        if not len(self.sizes) or self.sizes.min() < 1:
            raise SimulError("a table needs at least one list, and a hypothesis in each")
        if not len(self.features) == len(self.statistics) == self.sizes.sum():
            raise SimulError("features and statistics need one row for each hypothesis")
        if not (np.isfinite(self.features).all() and np.isfinite(self.statistics).all()):
            raise SimulError("features and statistics must be finite")

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def owners(self) -> np.ndarray:
        """The list of each row."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def spans(self) -> list[slice]:
        return [slice(start, start + size) for start, size in zip(self.starts, self.sizes, strict=True)]

    def choose(self, weights: np.ndarray) -> np.ndarray:
        return top_rows(self.features @ weights, self.sizes)

    def score(self, rows: np.ndarray) -> float:
        """The corpus score of one row from each list."""
        return float(self.metric(self.statistics[rows].sum(axis=0)))

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Columns less their mean in each list, since only differences within a list decide anything."""
        values = values - values[self.starts][self.owners]  # what is constant becomes exactly 0
        return values - (np.add.reduceat(values, self.starts).T / self.sizes).T[self.owners]

    def gains(self, rows: np.ndarray) -> np.ndarray:
        """Each hypothesis's worth beside a few sentences like `rows`, in standard deviations within a list.

        This stands in for a sentence-level score, whose smoothing would favour short output.
        """
        gains = self.centred(self.metric(self.statistics + CONTEXT * self.statistics[rows].mean(axis=0)))
        return gains / (gains.std() or 1)


def top_rows(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The first row with the highest score in each list."""
    starts = np.cumsum(sizes) - sizes
    tops = np.flatnonzero(scores == np.repeat(np.maximum.reduceat(scores, starts), sizes))
    return tops[np.searchsorted(tops, starts)]


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / (np.linalg.norm(vector) or 1)
