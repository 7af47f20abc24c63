from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog

from simul.errors import SimulError
from simul.tuning.combinations import Search
from simul.tuning.regions import Region, most_combinations
from simul.tuning.settings import Settings
from simul.tuning.table import unit
from simul.tuning.tuners import tune
from simul.tuning.whitening import whiten
from tests.tuning.tables import random_table, score


def is_possible(table, rows):
    leads = []
    for row, span in zip(rows, table.spans, strict=True):
        for other in range(span.start, span.stop):
            lead = table.features[row] - table.features[other]
            if other < row or lead.any():  # the first of equals wins
                leads.append(lead)
    free = np.zeros(table.features.shape[1])
    return not leads or linprog(free, -np.array(leads), -np.ones(len(leads)), bounds=(None, None)).success


def brute_force(table):
    everything = map(list, product(*(range(span.start, span.stop) for span in table.spans)))
    return next(table.score(rows) for rows in sorted(everything, key=table.score)[::-1] if is_possible(table, rows))


@pytest.mark.parametrize("seed", range(24))
def test_it_equals_brute_force(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    features = 1 + seed % 4
    table = random_table(rng, lists=rng.integers(1, 6), most=4, features=features, whole=seed % 3 == 0)
    best = brute_force(table)
    found = tune(table, rng.normal(size=features), Settings("lp-mert", restarts=0, exact=True))
    assert score(table, found) == pytest.approx(best)

    # MERT and the samples solve most small cases, so the linear programs must also do it unaided.
    monkeypatch.setattr("simul.tuning.combinations.SAMPLES", 1)
    if (white := whiten(table).table).features.size:
        found = Search(white, Region.everywhere(white.features.shape[1]), None, rng).better_than(-1)
        assert score(white, found) == pytest.approx(best)


@pytest.mark.parametrize(("lists", "options"), [(7, {}), (30, {"beam": 12}), (30, {"cosine": 0.97})])
def test_it_is_never_below_mert_and_sometimes_above(lists, options):
    gains = []
    for seed in range(5):
        table, start = random_table(np.random.default_rng(seed), lists, most=4, features=6), np.ones(6)
        mert = tune(table, start, Settings("mert", restarts=0))
        gains.append(score(table, tune(table, start, Settings("lp-mert", restarts=0, **options))) - score(table, mert))
    assert min(gains) >= 0
    assert max(gains) > 0


def test_a_cosine_gives_the_best_weights_within_it():
    rng = np.random.default_rng(0)
    table, centre = random_table(rng, lists=12, most=5, features=2), unit(np.array([1.0, 2.0]))
    found = Search(table, Region.around(centre, 0.8), None, rng).better_than(-1)
    angles = np.arctan2(2, 1) + np.arccos(0.8) * np.linspace(-1, 1, 2000)
    assert unit(found) @ centre >= 0.8 - 1e-9
    assert score(table, found) == max(score(table, [np.cos(angle), np.sin(angle)]) for angle in angles)


def test_the_bound_on_combinations():
    assert most_combinations([5, 4, 3], features=1) == 2
    assert most_combinations([5, 4, 3], features=2) == 5 + 4 + 3  # polygons' edges add up
    assert most_combinations([5, 4, 3], features=9) == 5 * 4 * 3


def test_too_large_a_search_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setattr("simul.tuning.lp_mert.mert", lambda *_: pytest.fail("the search started"))
    table = random_table(np.random.default_rng(0), lists=100, most=10, features=5)
    with pytest.raises(SimulError, match="exact search would be too large"):
        tune(table, np.ones(5), Settings("lp-mert", exact=True))
