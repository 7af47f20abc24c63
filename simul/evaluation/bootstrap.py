"""Bootstrap intervals, and paired tests of a run against a baseline's curve at the same LAAL."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypedDict

import numpy as np

from simul.evaluation.runs import Floats, Run, defined

RESAMPLES = 1000
SEED = 12345

type Resampled = dict[str, Floats]
"""Each metric on the test set itself, and then on each resample of it."""


class Estimate(TypedDict):
    """A value and its 95% interval; all None if it is undefined."""

    value: float | None
    low: float | None
    high: float | None


class Difference(Estimate):
    p: float


@lru_cache(maxsize=1)
def _sentence_counts(sentences: int) -> Floats:
    """(1 + resamples, sentences). The seed is fixed, so that runs are resampled alike: paired."""
    draws = np.random.default_rng(SEED).multinomial(sentences, np.full(sentences, 1 / sentences), RESAMPLES)
    return np.vstack([np.ones(sentences), draws])


def resample(run: Run) -> Resampled:
    return run.scores(_sentence_counts(len(run.instances)))


def estimate(scores: Floats) -> Estimate:
    """The test set's score, with the percentile interval of the resamples' scores."""
    if not np.isfinite(scores[0]):
        return Estimate(value=None, low=None, high=None)
    low, high = np.nanpercentile(scores[1:], [2.5, 97.5])
    return Estimate(value=defined(scores[0]), low=defined(low), high=defined(high))


def read_off(laals: Floats, qualities: Floats, laal: float, *, extend: bool = False) -> float:
    """A curve's quality at `laal`, linear between its points. Past its ends: NaN, or level if `extend`."""
    points = [index for index in np.argsort(laals) if not np.isnan(laals[index])]
    if not points or np.isnan(laal):
        return np.nan
    outside = None if extend else np.nan
    return float(np.interp(laal, laals[points], qualities[points], left=outside, right=outside))


def paired_test(run: Resampled, baseline: Sequence[Resampled], metric: str) -> Difference | None:
    """The run's gain over the baseline's curve; None if that curve does not reach the run's LAAL.

    The curve is drawn and read again on every resample, so the noise in LAAL counts too.
    """
    laals, qualities = (np.column_stack([point[name] for point in baseline]) for name in ("laal", metric))
    if np.isnan(read_off(laals[0], qualities[0], run["laal"][0])):
        return None
    curves = zip(laals, qualities, run["laal"], strict=True)
    gains = run[metric] - [read_off(*curve, extend=True) for curve in curves]
    # Centred, the resampled gains show what chance alone would give if there were no gain.
    resampled = gains[1:][~np.isnan(gains[1:])]
    as_extreme = np.count_nonzero(np.abs(resampled - resampled.mean()) >= abs(gains[0]))
    return Difference(**estimate(gains), p=float((as_extreme + 1) / (len(resampled) + 1)))
