"""Choosing from n-best lists by named weights, and tuning such weights."""

import logging
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from simul.errors import SimulError
from simul.tuning.columns import Columns
from simul.tuning.nbest import Hypothesis, Lists
from simul.tuning.settings import Settings
from simul.tuning.table import Table, top_rows
from simul.tuning.tuners import fit_totals, tune
from simul.tuning.weights import FORMAT, Weights, weight_vector

if TYPE_CHECKING:
    from simul.tuning.metrics import Metric

MAX_FEATURES, MAX_CELLS = 2000, 50_000_000  # tuning holds all features of all hypotheses, zeros too

log = logging.getLogger(__name__)


def rerank(lists: Lists, weights: Weights | None = None) -> list[Hypothesis]:
    """Each list's best hypothesis, by the weights or else by the total score. The first of equals wins."""
    if weights is not None:
        columns = Columns(lists)
        scores = columns.scores(weight_vector(weights, columns))
    elif np.isnan(scores := _totals(lists)).any():
        raise SimulError("the lists have no total scores, so weights are needed")
    hypotheses = list(chain.from_iterable(lists))
    return [hypotheses[row] for row in top_rows(scores, _sizes(lists))]


def tune_weights(
    lists: Lists, references: Sequence[Sequence[str]], metric: Metric, settings: Settings, start: Weights | None = None
) -> Weights:
    """`references` has each list's references. Without a `start`, begin at the weights that explain the totals."""
    columns = Columns(lists)
    _check_size(*columns.shape)
    origin = None if start is None else weight_vector(start, columns, strict=False)
    statistics = [
        metric.statistics([hypothesis.text for hypothesis in hypotheses], own)
        for hypotheses, own in zip(lists, references, strict=True)
    ]
    table = Table(columns.dense(), np.vstack(statistics), _sizes(lists), metric.score)
    totals = np.nan_to_num(_totals(lists))
    if origin is None:
        origin = fit_totals(table, totals)
    tuned = tune(table, origin, settings)
    before, after, decoded = (
        table.score(top_rows(scores, table.sizes)) for scores in (columns.scores(origin), columns.scores(tuned), totals)
    )
    if after < decoded:
        log.warning("the lists' own ranking scores %.2f, which these weights do not reach", decoded)
    note = f"{settings.method}, seed {settings.seed}, {len(lists)} lists: {metric.name} {before:.2f} -> {after:.2f}"
    return Weights(FORMAT, columns.named(tuned), sorted(columns.sparse), note)


def _check_size(hypotheses: int, features: int) -> None:
    if not features:
        raise SimulError("the lists have no features to tune")
    if features > (most := min(MAX_FEATURES, MAX_CELLS // hypotheses)):
        raise SimulError(f"{features} features are too many to tune; the most for {hypotheses} hypotheses is {most}")


def _sizes(lists: Lists) -> np.ndarray:
    return np.array([len(hypotheses) for hypotheses in lists])


def _totals(lists: Lists) -> np.ndarray:
    """NaN where there is none."""
    return np.array([hypothesis.total for hypothesis in chain.from_iterable(lists)], float)
