"""MERT and Powell's method: climbs by exact line searches, which differ in the directions that they take."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from simul.tuning.line_search import line_search
from simul.tuning.settings import Settings
from simul.tuning.table import Table, unit

RESTARTS = 20
NEAR = 0.3  # in radians, roughly
MIN_SWEEPS, MAX_SWEEPS = 3, 10  # the limit for one climb is between these
LEAST_GAIN = 0.005  # a sweep that adds less to the score ends its climb
WORK = 12_000_000  # the table's cells times sweeps, for all climbs together, unless restarts are asked for

type Sweeps = Iterator[tuple[np.ndarray, float]]
type Climb = Callable[[Table, np.ndarray, np.random.Generator], Sweeps]


def _axes_and_random(table: Table, weights: np.ndarray, rng: np.random.Generator) -> Sweeps:
    """Random directions lead off the ridges on which the axes alone get stuck (Cer et al., 2008)."""
    size = len(weights)
    while True:
        for direction in [*rng.permutation(np.eye(size)), *rng.normal(size=(min(size, 10), size))]:
            weights, score = line_search(table, weights, direction)
        yield weights, score


def _direction_set(table: Table, weights: np.ndarray, rng: np.random.Generator) -> Sweeps:
    """After each sweep, its net movement replaces the direction that gained most."""
    directions = list(rng.permutation(np.eye(len(weights))))
    score = table.score(table.choose(weights))
    while True:
        origin, scores = weights, [score]
        for direction in directions:
            weights, score = line_search(table, weights, direction)
            scores.append(score)
        if score > scores[0]:
            del directions[np.diff(scores).argmax()]
            directions.append(weights - origin)
            weights, score = line_search(table, weights, directions[-1])
        yield weights, score


def _with_restarts(climb: Climb, table: Table, start: np.ndarray, settings: Settings) -> Iterator[np.ndarray]:
    """Climbs from the start, from a regression, and then by turns from near the best so far and from anywhere."""
    rng = np.random.default_rng(settings.seed)
    regression = table.gains(table.choose(start)) @ table.features  # least squares, as the features are white
    affordable = max(WORK // table.features.size, 2 * MIN_SWEEPS) if settings.restarts is None else sys.maxsize
    best, best_score, sweeps = start, -np.inf, 0
    for number in range(1 + (RESTARTS if settings.restarts is None else settings.restarts)):
        if sweeps >= affordable:
            return
        anywhere = unit(rng.normal(size=len(start)))
        if number < 2:
            origin = regression if number and regression.any() else start
        else:
            origin = anywhere if number % 2 else best + NEAR * anywhere
        for weights, score in islice(_while_rising(climb(table, unit(origin), rng)), min(affordable // 2, MAX_SWEEPS)):
            yield weights
            sweeps += 1
            if score > best_score:
                best, best_score = weights, score


def _while_rising(sweeps: Sweeps) -> Sweeps:
    reached = -np.inf
    for weights, score in sweeps:
        yield weights, score
        if score < reached + LEAST_GAIN:
            return
        reached = score


mert = partial(_with_restarts, _axes_and_random)
powell = partial(_with_restarts, _direction_set)
