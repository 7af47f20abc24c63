"""Score runs, and write the latency/quality curves that they form."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Column, Table

from simul.errors import SimulError
from simul.evaluation.bootstrap import read_off
from simul.evaluation.instances import write_log
from simul.evaluation.plot import write_plots
from simul.evaluation.report import write_report
from simul.evaluation.runs import METRIC_NAMES, Row, Run, defined, format_score, format_setting, metric_names
from simul.files import atomically, legible

__all__ = ["Row", "Run", "bleu_at", "choose_baseline", "score", "table", "write_results"]

DEFAULT_BASELINE = "wait-k"


def score(run: Run, number: int = 1, signature: Mapping[str, str] | None = None) -> Row:
    """The run's row of `curve.json`, were it the `number`th; `signature` names the model and the data."""
    scores = run.scores(np.ones((1, len(run.instances))))
    # The number keeps folders apart, and off names that Windows reserves, whatever users call a policy.
    folder = "-".join([f"{number:02}", *re.findall(r"[a-z0-9]+(?:\.[0-9]+)?", run.label.lower()[:60])])
    parts = [
        "|".join(f"{key}:{value}" for key, value in (signature or {}).items()),
        *(f"{METRIC_NAMES[name]}|{metric.get_signature()}" for name, metric in run.metrics.items()),
    ]
    return {
        "policy": run.policy,
        "setting": run.setting,
        **{metric: defined(values[0]) for metric, values in scores.items()},
        "log": f"logs/{folder}/instances.log",
        "signature": legible(" ".join(filter(None, parts))),
    }


def bleu_at(rows: Sequence[Row], policy: str, laal: float) -> float | None:
    """The policy's BLEU at `laal`, linear between its points; None outside its curve."""
    laals, bleus = (
        np.array([row[metric] for row in rows if row["policy"] == policy], dtype=np.float64)
        for metric in ("laal", "bleu")
    )
    return defined(read_off(laals, bleus, laal))


def choose_baseline(policies: Sequence[str], wanted: str | None) -> str | None:
    """The policy that the others are tested against: the one wanted, or else wait-k if it is there."""
    if wanted is None:
        return DEFAULT_BASELINE if DEFAULT_BASELINE in policies else None
    if wanted not in policies:
        raise SimulError(f"the baseline {wanted!r} is not among: {', '.join(dict.fromkeys(policies))}")
    return wanted


def write_results(
    runs: Sequence[Run], out: Path, signature: Mapping[str, str], baseline: str | None = None
) -> list[Row]:
    """Write the logs, `curve.json`, `curve.png`, `curve.pdf` and `report.html` under `out`."""
    if not runs:
        raise SimulError("there are no runs to score")
    baseline = choose_baseline([run.policy for run in runs], baseline)
    rows = [score(run, number, {**run.origin, **signature}) for number, run in enumerate(runs, start=1)]
    for run, row in zip(runs, rows, strict=True):
        write_log(out / row["log"], run.instances)
    with atomically(out / "curve.json") as partial:
        partial.write_text(json.dumps(rows, indent=2, allow_nan=False) + "\n", encoding="ascii")
    write_plots(rows, [out / "curve.png", out / "curve.pdf"])
    write_report(out / "report.html", runs, rows, baseline)
    return rows


def table(rows: Sequence[Row]) -> str:
    """The rows as plain text, with their signature underneath."""
    names = metric_names(rows)
    scores = (Column(name, justify="right") for name in names.values())
    grid = Table("policy", "setting", *scores, box=None, pad_edge=False)
    for row in rows:
        values = (format_score(row.get(metric)) for metric in names)
        grid.add_row(row["policy"], format_setting(row["setting"]), *values)
    # Wide enough never to wrap a row; users' names are not markup.
    console = Console(width=10_000, color_system=None, markup=False, emoji=False)
    with console.capture() as capture:
        console.print(grid)
    return "\n".join([capture.get(), *dict.fromkeys(row["signature"] for row in rows)])
