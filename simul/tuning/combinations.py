"""LP-MERT's divide and conquer (Galley and Quirk, 2011).

A combination is one row from each of some lists. It is possible if some weights choose all of it, which a linear
program decides. Both halves of a possible combination are possible, so only such halves are ever joined.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from simul.tuning.regions import Region
from simul.tuning.table import Table

SAMPLES = 2000
TRIES = 4  # with a beam: how many linear programs a join may solve for each place in it


class Search:
    """The best weights in a region; exactly so, unless there is a `beam`."""

    def __init__(self, table: Table, region: Region, beam: int | None, rng: np.random.Generator) -> None:
        self.table, self.region, self.beam = table, region, beam
        rivals = region.rivals(table)
        self.lists = [rows for rows in rivals if len(rows) > 1]
        self.settled = table.statistics[[rows[0] for rows in rivals if len(rows) == 1]].sum(axis=0)
        self.model_scores = table.features @ region.centre
        # What random weights choose is possible, and needs no linear program.
        samples = region.centre[:, None] + region.axes @ rng.uniform(-1, 1, (region.axes.shape[1], SAMPLES))
        self.seen = np.array([rows[(table.features[rows] @ samples).argmax(axis=0)] for rows in self.lists]).T

    def better_than(self, score: float) -> np.ndarray | None:
        """Combinations are tried lazily from the highest score down, so the first possible one is the answer."""
        if not self.lists:
            return None
        left, right = self._halves(range(len(self.lists)))
        sums = self.settled + self.table.statistics[right].sum(axis=1)
        scores = np.array([self.table.metric(self.table.statistics[rows].sum(axis=0) + sums) for rows in left])
        order = _descending(scores)[: np.count_nonzero(scores > score)]
        best = next(self._join(range(len(self.lists)), left, right, order), None)
        return None if best is None else self._solve(range(len(self.lists)), best)[0]

    def _halves(self, lists: range) -> tuple[np.ndarray, np.ndarray]:
        """The possible combinations of each half, both as (combinations, lists)."""
        if len(lists) == 1:
            return self.lists[lists[0]][:, None], np.empty((1, 0), int)
        middle = len(lists) // 2
        return self._possible(lists[:middle]), self._possible(lists[middle:])

    def _possible(self, lists: range) -> np.ndarray:
        """A beam keeps those that the centre of the region scores highest."""
        left, right = self._halves(lists)
        order = _descending(self.model_scores[left].sum(axis=1)[:, None] + self.model_scores[right].sum(axis=1))
        return np.array(list(islice(self._join(lists, left, right, order), self.beam)), int).reshape(-1, len(lists))

    def _join(self, lists: range, left: np.ndarray, right: np.ndarray, order: np.ndarray) -> Iterator[np.ndarray]:
        seen = {rows.tobytes() for rows in self.seen[:, lists]}
        ruled_out = np.zeros((len(left), len(right)), bool)
        tries = TRIES * self.beam if self.beam else np.inf
        for pair in order:
            if ruled_out.flat[pair]:
                continue
            first, second = divmod(pair, len(right))
            rows = np.concatenate([left[first], right[second]])
            if rows.tobytes() in seen:
                yield rows
                continue
            if (tries := tries - 1) < 0:
                return
            weights, blamed = self._solve(lists, rows)
            if weights is not None:
                yield rows
            else:  # a few of the choices conflict, and so rule out every pair that shares them
                on_left, on_right = np.split(blamed, [left.shape[1]])
                ruled_out[np.ix_(_sharing(left, first, on_left), _sharing(right, second, on_right))] = True

    def _solve(self, lists: range, rows: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
        """Weights that choose these rows; or None, and a mask of the lists whose choices conflict."""
        rivals = self.lists[lists.start : lists.stop]
        losers, places = np.concatenate(rivals), np.repeat(np.arange(len(rows)), [len(each) for each in rivals])
        others = losers != rows[places]
        losers, places = losers[others], places[others]
        weights, blamed = self.region.separate(self.table.features[rows[places]] - self.table.features[losers])
        return weights, np.bincount(places[blamed], minlength=len(rows)) > 0


def _descending(scores: np.ndarray) -> np.ndarray:
    return np.argsort(-scores, axis=None, kind="stable")


def _sharing(combinations: np.ndarray, one: int, lists: np.ndarray) -> np.ndarray:
    return (combinations[:, lists] == combinations[one, lists]).all(axis=1)
