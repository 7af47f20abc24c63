"""Score policies on a test set, and draw their latency/quality curves."""

import logging
import tempfile
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from simul.cli.options import POLICY_HELP, add_glossary_option, add_model_options, comma_separated, load_engine
from simul.errors import SimulError
from simul.transcripts.formats import READERS, format_named, format_of

if TYPE_CHECKING:
    from simul.cli.material import Material
    from simul.evaluation.runs import Run

DEFAULT_POLICIES = ("learned", "wait-k")
log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--source", type=Path, metavar="FILE", help="the test set, one sentence a line")
    parser.add_argument("--reference", type=Path, metavar="FILE", help="its translation, line for line")
    parser.add_argument(
        "--docids", type=Path, metavar="FILE", help="each line's talk; a talk is then heard as one unbroken stream"
    )
    parser.add_argument(
        "--from",
        dest="input_format",
        type=format_named,
        choices=["lines", *READERS],
        metavar="FORMAT",
        help="the source's format: lines (the default, except for .srt and .vtt files), "
        f"or one talk with times, which adds lag in seconds and flicker: {', '.join(READERS)}",
    )
    parser.add_argument(
        "--with-stable-only",
        action="store_true",
        help="also run each policy without tentative words, waiting for the recogniser's stable text",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", required=True, help="where the results go")
    parser.add_argument(
        "--policy",
        action="extend",
        type=comma_separated,
        help=f"{POLICY_HELP}; repeatable (default: {' and '.join(DEFAULT_POLICIES)})",
    )
    parser.add_argument(
        "--lag",
        type=_lags,
        default="2,3,4,6",
        metavar="LAGS",
        help="the lags of learned, wait-k and your own policies (default: %(default)s)",
    )
    parser.add_argument(
        "--log",
        action="append",
        default=[],
        metavar="[NAME=]FILE",
        help="another system's SimulEval instances.log; repeatable. Logs of one NAME form one curve",
    )
    parser.add_argument(
        "--baseline", metavar="POLICY", help="the policy or NAME for the paired tests (default: wait-k)"
    )
    add_model_options(parser)
    add_glossary_option(parser)


def run(arguments: Namespace) -> None:
    from importlib.metadata import version

    from simul.cli.logs import read_runs
    from simul.evaluation.curve import table, write_results

    if (arguments.source is None) != (arguments.reference is None):
        raise SimulError("--source and --reference go together")
    for_policies = arguments.policy or arguments.docids or arguments.input_format or arguments.with_stable_only
    if arguments.source is None and (for_policies or not arguments.log):
        raise SimulError("give --source and --reference to run policies, or only --log to score logs")
    logged = read_runs(arguments.log)
    ours = _run_policies(arguments, logged) if arguments.source else []
    signature = {"simul": version("simul-mt")}
    rows = write_results([*ours, *logged], arguments.out, signature, arguments.baseline)
    print(table(rows))
    log.info("the report is %s", arguments.out / "report.html")


def _run_policies(arguments: Namespace, logged: list[Run]) -> list[Run]:
    from simul.cli.material import STABLE_ONLY
    from simul.cli.trials import check_policies, plan, run_trials
    from simul.decoding.engine import check_lag

    names = check_policies(arguments.policy or DEFAULT_POLICIES)
    lags = [check_lag(lag) for lag in arguments.lag]
    material = _read_material(arguments)
    suffixes = ["", STABLE_ONLY] if arguments.with_stable_only else [""]
    _check_curves([name + suffix for suffix in suffixes for name in names], logged, arguments.baseline)
    _check_writable(arguments.out)
    engine = load_engine(arguments)
    return run_trials(engine, plan(names, lags, engine.model.pack), material)


def _read_material(arguments: Namespace) -> Material:
    from simul.cli.material import text_material, timed_material

    format = arguments.input_format or format_of(arguments.source) or "lines"
    if format == "lines":
        if arguments.with_stable_only:
            raise SimulError("--with-stable-only needs a recogniser's output; name its format with --from")
        return text_material(arguments.source, arguments.reference, arguments.docids)
    if arguments.docids:
        raise SimulError(f"--docids is for a source of lines; a file in the {format} format is one talk")
    return timed_material(arguments.source, format, arguments.reference, arguments.with_stable_only)


def _check_curves(policies: list[str], logged: list[Run], baseline: str | None) -> None:
    from simul.evaluation.curve import choose_baseline

    names = [run.policy for run in logged]
    if both := set(policies) & set(names):
        raise SimulError(f"{min(both)} names both a policy and a log; give the log another NAME")
    choose_baseline([*policies, *names], baseline)


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SimulError(f"cannot use {folder} as the output folder: {error.strerror}") from None


def _lags(text: str) -> list[float]:
    try:
        return list(dict.fromkeys(map(float, comma_separated(text))))
    except ValueError:
        raise ArgumentTypeError(f"expected numbers such as 2,3,4.5, not {text!r}") from None
