from itertools import combinations

import numpy as np
import pytest

from simul.tuning.line_search import line_search
from tests.tuning.tables import random_table, score


def brute_force(table, weights, direction):
    """The best score between any two crossings of any two lines."""
    heights, slopes = table.features @ weights, table.features @ direction
    pairs = [pair for span in table.spans for pair in combinations(range(span.start, span.stop), 2)]
    crossings = [(heights[a] - heights[b]) / (slopes[b] - slopes[a]) for a, b in pairs if slopes[a] != slopes[b]]
    edges = np.unique(np.round([-1e6, *crossings, 1e6], 9))
    return max(score(table, weights + step * direction) for step in (edges[:-1] + edges[1:]) / 2)


@pytest.mark.parametrize("whole", [False, True])
def test_it_equals_brute_force(whole):
    rng = np.random.default_rng(0)
    for trial in range(100):
        table = random_table(rng, lists=4, most=8, features=3, whole=whole)
        weights, direction = rng.normal(size=3), np.eye(3)[0] if trial % 2 else rng.normal(size=3)
        found, claimed = line_search(table, weights, direction)
        assert claimed == pytest.approx(brute_force(table, weights, direction))
        assert claimed == pytest.approx(score(table, found))
