"""`report.html`: one file with the curves, their intervals, paired tests and read/write staircases."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from simul.evaluation.bootstrap import RESAMPLES, SEED, Difference, Resampled, estimate, paired_test, resample
from simul.evaluation.plot import far_off, policy_colours
from simul.evaluation.quality import QUALITY_NAMES
from simul.evaluation.runs import Row, Run, format_score, metric_names
from simul.files import atomically


def write_report(path: Path, runs: Sequence[Run], rows: Sequence[Row], baseline: str | None) -> None:
    environment = Environment(loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["score"] = format_score
    page = environment.get_template("report.html").render(
        data=_page_data(runs, rows, baseline),
        rows=rows,
        baseline=baseline,
        qualities=QUALITY_NAMES,
        latencies={metric: name for metric, name in metric_names(rows).items() if metric not in QUALITY_NAMES},
        resamples=RESAMPLES,
        seed=SEED,
    )
    with atomically(path) as partial:
        partial.write_text(page, encoding="utf-8")


def _page_data(runs: Sequence[Run], rows: Sequence[Row], baseline: str | None) -> dict[str, object]:
    """What the page's script draws. Each test set is stored once, however many runs share it."""
    test_sets = list(dict.fromkeys(run.sentences for run in runs))
    resampled = [(run, resample(run)) for run in runs]
    curve = [(run, scores) for run, scores in resampled if run.policy == baseline]
    colours = policy_colours(rows)
    entries = [
        {
            "policy": run.policy,
            "label": run.label,
            "colour": colours[run.policy],
            "farOff": far,
            "scores": {metric: estimate(values) for metric, values in scores.items()},
            "gains": _gains(run, scores, curve),
            "testSet": test_sets.index(run.sentences),
            "outputs": [(instance.prediction.split(), instance.delays) for instance in run.instances],
        }
        for (run, scores), far in zip(resampled, far_off(rows), strict=True)
    ]
    return {"runs": entries, "testSets": test_sets}


def _gains(run: Run, scores: Resampled, curve: Sequence[tuple[Run, Resampled]]) -> dict[str, Difference | None] | str:
    """The run's paired test on each quality metric, or the reason that it has none."""
    if not curve:
        return "no baseline"
    if run.policy == curve[0][0].policy:
        return "baseline"
    paired = [points for other, points in curve if other.sentences == run.sentences]
    if not paired:
        return "other sentences than the baseline's"
    tests = {metric: paired_test(scores, paired, metric) for metric in QUALITY_NAMES}
    return tests if all(tests.values()) else "outside the baseline's LAAL range"
