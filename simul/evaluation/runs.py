"""A policy's translation of a test set, and its scores on any resample of the sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric

from simul.errors import SimulError
from simul.evaluation.instances import Instance
from simul.evaluation.latency import LATENCY_NAMES, SECONDS_NAMES, latencies, latencies_in_seconds
from simul.evaluation.quality import QUALITY_NAMES, corpus_metrics, latency_bleu

METRIC_NAMES = QUALITY_NAMES | LATENCY_NAMES | SECONDS_NAMES | {"flicker": "flicker"}

type Floats = NDArray[np.float64]
type Row = dict[str, Any]
"""A run as `curve.json` holds it: `policy`, `setting`, each metric that it has, `log` and `signature`."""


@dataclass(frozen=True)
class Run:
    """One point of a curve. Runs with the same `policy` form the curve."""

    policy: str
    setting: float | str | None
    instances: Sequence[Instance]
    origin: Mapping[str, str] = field(default_factory=dict)  # what made it, for its signature

    def __post_init__(self) -> None:
        if not self.instances:
            raise SimulError(f"{self.label} has no sentences to score")
        if len({instance.timing is None for instance in self.instances}) > 1:
            raise SimulError(f"{self.label} has times for only some of its sentences")

    @property
    def label(self) -> str:
        return f"{self.policy} {format_setting(self.setting)}".rstrip()

    @cached_property
    def sentences(self) -> tuple[tuple[str, str], ...]:
        """Each source and reference, spacing aside. Runs can be paired only if these are equal."""
        return tuple(
            (" ".join(instance.source.split()), " ".join(instance.reference.split())) for instance in self.instances
        )

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return corpus_metrics(tuple(instance.reference for instance in self.instances))

    def scores(self, counts: Floats) -> dict[str, Floats]:
        """Each metric on corpora that hold sentence j `counts[i, j]` times; NaN where it is undefined."""
        scores = {}
        for name, statistics in self._statistics.items():
            totals = counts @ statistics  # (corpora, statistics)
            if metric := self.metrics.get(name):
                scores[name] = np.array([metric._compute_score_from_stats(t).score for t in totals.tolist()])
            else:
                with np.errstate(invalid="ignore", divide="ignore"):
                    scores[name] = totals[:, 0] / totals[:, 1]
        return scores

    @cached_property
    def _statistics(self) -> dict[str, Floats]:
        """For each metric, a row a sentence that adds up over a corpus: n-gram counts, or a fraction's terms."""
        predictions = [instance.prediction for instance in self.instances]
        # sacreBLEU has no public call for its sufficient statistics; its own bootstrap uses these.
        rows = {name: m._extract_corpus_statistics(predictions, None) for name, m in self.metrics.items()}
        for instance in self.instances:
            for name, terms in _fractions(instance).items():
                rows.setdefault(name, []).append(terms)
        return {name: np.array(statistics, dtype=np.float64) for name, statistics in rows.items()}


def _fractions(instance: Instance) -> dict[str, tuple[float, int]]:
    """What the sentence adds above and below the line of each metric that is a mean or a ratio."""
    values = {"latency_bleu": latency_bleu(instance), **latencies(instance)}
    ratios = {}
    if timing := instance.timing:
        values |= latencies_in_seconds(timing, instance.reference_length)
        ratios["flicker"] = timing.erased, len(instance.delays)
    return {name: (0, 0) if value is None else (value, 1) for name, value in values.items()} | ratios


def metric_names(rows: Sequence[Row]) -> dict[str, str]:
    """The metrics that any of the rows has. Only timed speech has seconds and flicker."""
    return {metric: name for metric, name in METRIC_NAMES.items() if any(metric in row for row in rows)}


def format_setting(setting: float | str | None) -> str:
    return f"{setting:g}" if isinstance(setting, int | float) else setting or ""


def format_score(score: float | None) -> str:
    return "-" if score is None else f"{score:.2f}"


def defined(score: float) -> float | None:
    """None for NaN and infinity, which strict JSON lacks."""
    return float(score) if np.isfinite(score) else None
