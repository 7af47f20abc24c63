"""A change of basis after which features are uncorrelated within lists, and of equal spread.

A signal that is a small difference between two noisy features is then a direction like any other.
"""

from typing import NamedTuple

import numpy as np

from simul.tuning.table import Table

ROUNDING = 1e-10  # a direction with less than this share of the widest one's spread is taken to have none


class Whitened(NamedTuple):
    table: Table
    to_original: np.ndarray  # (features, directions): times whitened weights, gives original ones
    from_original: np.ndarray  # (directions, features)


def whiten(table: Table) -> Whitened:
    table = _without_repeats(table)
    centred = table.centred(table.features.astype(float))
    spreads = centred.std(axis=0)
    varying = np.flatnonzero(spreads)
    standard = centred[:, varying] / spreads[varying]
    # The SVD of the features keeps twice the digits that their covariance would.
    _, widths, axes = np.linalg.svd(np.linalg.qr(standard, mode="r") / np.sqrt(len(standard)), full_matrices=False)
    kept = widths > ROUNDING * widths.max(initial=0)
    widths, axes = widths[kept], axes[kept]
    # Turning back leaves each direction as like its own feature as it can be, which suits a search along axes.
    turn = axes if len(widths) == len(varying) else np.eye(len(widths))
    to_original, from_original = np.zeros((2, len(spreads), len(widths)))
    to_original[varying] = (axes.T / widths) @ turn / spreads[varying, None]
    from_original[varying] = (axes.T * widths) @ turn * spreads[varying, None]
    features = np.asfortranarray(centred @ to_original)
    return Whitened(Table(features, table.statistics, table.sizes, table.metric), to_original, from_original.T)


def _without_repeats(table: Table) -> Table:
    """A row with an earlier row's features is never chosen, and rounding must not suggest that it could be."""
    keys = np.ascontiguousarray(np.column_stack([table.owners, table.features + 0.0]))  # -0.0 + 0.0 is 0.0
    rows = np.sort(np.unique(keys.view(f"V{keys[0].nbytes}").ravel(), return_index=True)[1])
    return Table(table.features[rows], table.statistics[rows], np.bincount(table.owners[rows]), table.metric)
