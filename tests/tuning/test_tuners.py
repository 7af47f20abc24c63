import numpy as np
import pytest

from simul.tuning.settings import Settings
from simul.tuning.table import Table, unit
from simul.tuning.tuners import TUNERS, fit_totals, tune
from tests.tuning.tables import bleu_table, random_table, score

LISTS, SIZE = 120, 12
PLANTED = np.array([1, -2, 0.5, 0])
# Features are independent causes times one of these.
MIXINGS = {
    "plain": np.eye(4),
    "unlike scales": np.diag([1e-6, 1e6, 1, 1e3]),
    "small difference": np.array([[0, 0, 1, 0], [0, 1e-2, 0, 0], [0, 0, 0, 1], [1e3, 1e3, 0, 0]]),
}

each_method = pytest.mark.parametrize("method", TUNERS)


def quick(method, seed=0):
    restarts = {} if method in ("pro", "mira") else {"restarts": 2}
    return Settings(method, seed, **restarts, beam=8 if method == "lp-mert" else None)


@each_method
@pytest.mark.parametrize("mixing", MIXINGS.values(), ids=MIXINGS)
def test_planted_weights_are_recovered(method, mixing):
    causes = np.random.default_rng(0).normal(size=(LISTS * SIZE, 4))
    worth = (causes @ PLANTED).reshape(LISTS, SIZE)
    quality = np.exp((worth - worth.max(axis=1, keepdims=True)) / 8).ravel()
    table = bleu_table(causes @ mixing, [SIZE] * LISTS, quality)
    found = tune(table, np.ones(4), quick(method))
    assert score(table, np.ones(4)) < 60
    assert score(table, found) > 99.5
    assert unit(mixing @ found) @ unit(PLANTED) > 0.995


@each_method
def test_no_result_is_below_its_start(method):
    for seed in range(4):
        table = random_table(np.random.default_rng(seed), lists=8, most=5, features=3, whole=seed % 2)
        for start in np.zeros(3), np.array([0.0, 1, 0]), tune(table, np.ones(3), quick("mert")):
            assert score(table, tune(table, start, quick(method))) >= score(table, start)


@each_method
def test_the_seed_decides_the_result(method):
    table = random_table(np.random.default_rng(0), lists=30, most=20, features=4)
    first, again, other = (tune(table, np.ones(4), quick(method, seed)).tolist() for seed in (1, 1, 2))
    assert first == again != other


@each_method
def test_constant_and_repeated_features_do_no_harm(method):
    quality = np.random.default_rng(0).uniform(0.2, 1, 40)
    features = np.column_stack([quality, np.repeat(np.arange(10) / 10, 4), 3 * quality])
    table = bleu_table(features, [4] * 10, quality)
    found = tune(table, -np.ones(3), quick(method))
    assert found[1] == 0
    assert score(table, found) == score(table, [1, 0, 0])


@each_method
@pytest.mark.parametrize(("features", "sizes"), [([1, 2, 3], [1, 1, 1]), ([5, 5, 5], [3]), ([1, 2, 3], [3])])
def test_the_start_stays_when_nothing_can_be_gained(method, features, sizes):
    table = bleu_table(np.array(features, float)[:, None], sizes, np.full(3, 0.5))
    assert tune(table, np.array([0.25]), quick(method)).tolist() == [0.25]


@each_method
def test_any_statistics_and_metric_will_do(method):
    features = np.random.default_rng(0).normal(size=(300, 2))
    table = Table(features, features[:, :1] - features[:, 1:], np.full(30, 10), lambda sums: sums[..., 0])
    assert tune(table, np.ones(2), quick(method)) == pytest.approx([1, -1], abs=0.2)


def test_a_decoders_weights_are_found_from_its_totals():
    table = random_table(np.random.default_rng(0), lists=5, most=9, features=4)
    assert fit_totals(table, table.features @ PLANTED + table.owners) == pytest.approx(PLANTED)
