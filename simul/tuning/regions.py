"""Regions of weights for LP-MERT to search, and the linear program that finds weights in one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simul.tuning.table import Table, unit

LEAST_MARGIN = 1e-9


class Region(NamedTuple):
    """The weights `centre + axes @ point`, where each coordinate of the point is between -1 and 1."""

    centre: np.ndarray  # (features,)
    axes: np.ndarray  # (features, coordinates)

    @classmethod
    def everywhere(cls, features: int) -> Region:
        return cls(np.zeros(features), np.eye(features))

    @classmethod
    def around(cls, weights: np.ndarray, cosine: float) -> Region:
        """A linear program cannot hold a round cone, so this is the box whose corners are at that cosine."""
        axes = np.linalg.svd(weights[None]).Vh[1:].T  # at right angles to the weights
        return cls(unit(weights), axes * np.tan(np.arccos(cosine)) / np.sqrt(max(axes.shape[1], 1)))

    def distances(self, table: Table) -> np.ndarray:
        """For each row, the share of this region's size at which it could first overtake the centre's choice."""
        behind = table.features[table.choose(self.centre)][table.owners] - table.features
        return behind @ self.centre / np.maximum(np.abs(behind @ self.axes).sum(axis=1), 1e-100)

    def rivals(self, table: Table) -> list[np.ndarray]:
        """For each list, the rows that might be chosen somewhere in the region."""
        inside = self.distances(table) <= 1
        return [span.start + np.flatnonzero(inside[span]) for span in table.spans]

    def separate(self, leads: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
        """Weights under which each row of `leads` is positive, by the widest margin; or None, and the rows to blame."""
        from scipy.optimize import linprog  # slow to load, and most tuners do without

        leads = leads / np.maximum(np.linalg.norm(leads, axis=1, keepdims=True), 1e-100)
        size = self.axes.shape[1]
        result = linprog(
            np.append(np.zeros(size), -1),
            A_ub=np.column_stack([-leads @ self.axes, np.ones(len(leads))]),
            b_ub=leads @ self.centre,
            bounds=[(-1, 1)] * size + [(None, 1)],
            method="highs-ds",
            options={"presolve": False},
        )
        if not result.success:
            return None, np.arange(len(leads))
        weights = self.centre + self.axes @ result.x[:-1]
        found = np.all(leads @ weights > LEAST_MARGIN)
        return weights if found else None, np.flatnonzero(result.ineqlin.marginals)


def most_combinations(sizes: Sequence[int], features: int) -> float:
    """A bound on the combinations that weights can choose: the vertices of a sum of polytopes, one for each list."""
    # Term j counts the ways to take a later hypothesis than the first in j lists.
    terms, shared = np.zeros((2, features))
    terms[0] = shared[0] = 1
    for number, size in enumerate(sizes):
        terms[1:] = terms[1:] + (size - 1) * terms[:-1]
        if number:
            shared[1:] = shared[1:] + shared[:-1]
    return float(terms.sum() + shared[-1])
