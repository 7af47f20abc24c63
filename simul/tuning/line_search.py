"""Och's exact line search (2003), for all lists at once.

Along `weights + step * direction` each hypothesis's score is a line. A list's choice changes only at the corners of
its lines' upper envelope, so the corpus score is a staircase, and all of its stairs can be scored.
"""

import numpy as np

from simul.tuning.table import Table, top_rows, unit

SLIVER = 1e-10  # in radians: a narrower stair lies between corners that only rounding has parted


def line_search(table: Table, weights: np.ndarray, direction: np.ndarray) -> tuple[np.ndarray, float]:
    """The middle of the best stair, as weights of length 1, and its score."""
    weights, direction = unit(weights), unit(direction)
    heights, slopes = table.features @ weights, table.features @ direction
    rows = _envelopes(table, heights, slopes)
    follows = np.diff(table.owners[rows], prepend=-1) == 0
    before, after = rows[:-1][follows[1:]], rows[follows]
    # As angles, the two unbounded stairs have middles too.
    corners = np.arctan2(heights[before] - heights[after], slopes[after] - slopes[before])
    order = np.argsort(corners)
    changes = table.statistics.take(after[order], axis=0) - table.statistics.take(before[order], axis=0)
    scores = table.metric(np.vstack([table.statistics[rows[~follows]].sum(axis=0), changes]).cumsum(axis=0))
    edges = np.concatenate([[-np.pi / 2], corners[order], [np.pi / 2]])
    widths = np.diff(edges)
    score = scores[widths > SLIVER].max()
    stair = np.argmax(widths * (scores == score))
    angle = edges[stair] + widths[stair] / 2
    return unit(np.cos(angle) * weights + np.sin(angle) * direction), float(score)


def _envelopes(table: Table, heights: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """The rows that are on top somewhere, by list and slope: the upper hull of the points (slope, height)."""
    rows = _contenders(table, heights, slopes)
    rows = rows[np.argsort(slopes[rows])]
    rows = rows[np.argsort(table.owners[rows].astype(np.min_scalar_type(len(table.sizes))), kind="stable")]
    while True:
        joined = np.diff(table.owners[rows]) == 0
        run, rise = np.diff(slopes[rows]), np.diff(heights[rows])
        beaten = np.zeros(len(rows), bool)
        if (parallel := joined & (run == 0)).any():
            next_wins = (rise > 0) | ((rise == 0) & (np.diff(rows) < 0))
            beaten[:-1] = parallel & next_wins
            beaten[1:] |= parallel & ~next_wins
        else:
            beaten[1:-1] = joined[:-1] & joined[1:] & (rise[:-1] * run[1:] <= rise[1:] * run[:-1])
        if not beaten.any():
            return rows
        rows = rows.compress(~beaten)


def _contenders(table: Table, heights: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Most points lie under the two chords from their list's highest point to its ends, and need no sorting."""
    top = top_rows(heights, table.sizes)
    run, rise = slopes - np.repeat(slopes[top], table.sizes), heights - np.repeat(heights[top], table.sizes)
    under = np.ones(len(heights), bool)
    for sign in (-1, 1):
        end = top_rows(sign * slopes, table.sizes)
        under &= rise * np.repeat(sign * run[end], table.sizes) <= run * np.repeat(sign * rise[end], table.sizes)
        under[end] = False
    under[top] = False
    return np.flatnonzero(~under)
