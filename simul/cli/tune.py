"""Find the feature weights under which n-best lists score best, for `simul rerank`.

With --source instead of NBEST, find the weights that prune a model's beam best, for `simul translate --search-weights`.
"""

import logging
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from simul.cli.options import MODEL_OPTIONS, add_model_options, load_engine
from simul.cli.rerank import NBEST_HELP
from simul.cli.training import read_settings
from simul.errors import SimulError
from simul.files import read_lines

if TYPE_CHECKING:
    from simul.tuning.metrics import Metric
    from simul.tuning.settings import Settings
    from simul.tuning.weights import Weights

PLAN_OPTIONS = ("unfinished", "search_beam", "rounds")

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    # Spelled out here, since every command runs this, and the live ones must not import `simul.tuning`.
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("nbest", nargs="?", type=Path, metavar="NBEST", help=NBEST_HELP)
    given.add_argument("--source", type=Path, help="sentences to search, one a line")
    parser.add_argument(
        "--reference", type=Path, required=True, action="append", help="a line for each list; repeat for several"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="WEIGHTS", help="the JSON file to write")
    parser.add_argument(
        "--method", choices=["mert", "powell", "pro", "mira", "lp-mert"], default="mert", help="default: mert"
    )
    parser.add_argument("--weights", type=Path, help="where to start (default: weights that explain the total scores)")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument(
        "--restarts", type=int, metavar="N", help="for mert, powell and lp-mert (default: 20, or fewer on large lists)"
    )
    group = parser.add_argument_group("metric")
    group.add_argument(
        "--metric", type=str.lower, choices=["bleu", "chrf", "meteor"], default="bleu", help="default: bleu"
    )
    group.add_argument("--tokenize", choices=["13a", "intl", "zh", "char", "none"], help="for BLEU (default: 13a)")
    group.add_argument("--stemmer", metavar="LANGUAGE", help="for METEOR, such as german (default: english)")
    group = parser.add_argument_group("lp-mert", "It is exact on small lists. On others it says so, and uses a beam.")
    group.add_argument("--exact", action="store_true", help="fail rather than use a beam")
    group.add_argument("--beam", type=int, metavar="N", help="keep this many combinations (default: 50, if needed)")
    group.add_argument("--cosine", type=float, metavar="X", help="search only within this cosine of MERT's weights")
    group = parser.add_argument_group("search-aware tuning", "With --source, as are the model's options.")
    group.add_argument(
        "--unfinished",
        choices=["potential", "partial", "none"],
        help="score prefixes by their greedy completions (default), as they are, or not at all",
    )
    group.add_argument("--search-beam", type=int, metavar="N", help="the beam that the weights are for (default: 4)")
    group.add_argument("--rounds", type=int, metavar="N", help="of searching and tuning (default: 3)")
    add_model_options(parser)


def run(arguments: Namespace) -> None:
    # Before NumPy loads. The products are many and small, and threads would round them differently on each machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from simul.tuning.settings import Settings
    from simul.tuning.weights import write_weights

    settings, metric = read_settings(arguments, Settings), _metric(arguments)
    _check_out(arguments.out, [arguments.nbest or arguments.source, *arguments.reference])
    weights = (_tune_lists if arguments.nbest else _tune_search)(arguments, metric, settings)
    write_weights(arguments.out, weights)
    log.info("%s", weights.note)
    print(arguments.out)


def _tune_lists(arguments: Namespace, metric: Metric, settings: Settings) -> Weights:
    from simul.tuning.nbest import read_nbest
    from simul.tuning.reranking import tune_weights
    from simul.tuning.weights import read_weights

    for name in (*PLAN_OPTIONS, *MODEL_OPTIONS):
        if getattr(arguments, name) not in (None, "cpu"):
            raise SimulError(f"--{name.replace('_', '-')} is for --source, not for n-best lists")
    start = arguments.weights and read_weights(arguments.weights)
    lists = read_nbest(arguments.nbest)
    return tune_weights(lists, _references(arguments, len(lists), "lists"), metric, settings, start)


def _tune_search(arguments: Namespace, metric: Metric, settings: Settings) -> Weights:
    from simul.search.aware import Plan, tune_search
    from simul.search.searcher import load_weights

    plan = Plan(**{name: value for name in PLAN_OPTIONS if (value := getattr(arguments, name)) is not None})
    start = arguments.weights and load_weights(arguments.weights)
    sources = read_lines(arguments.source)
    references = _references(arguments, len(sources), "source lines")
    return tune_search(load_engine(arguments), sources, references, metric, settings, plan, start)


def _metric(arguments: Namespace) -> Metric:
    from simul.tuning.meteor import Meteor
    from simul.tuning.metrics import Bleu, Chrf

    for option, metric in {"tokenize": "bleu", "stemmer": "meteor"}.items():
        if getattr(arguments, option) and arguments.metric != metric:
            raise SimulError(f"--{option} is for --metric {metric}")
    if arguments.metric == "meteor":
        return Meteor(arguments.stemmer or "english")
    return Chrf() if arguments.metric == "chrf" else Bleu(arguments.tokenize or "13a")


def _check_out(out: Path, inputs: list[Path]) -> None:
    if out.is_dir():
        raise SimulError(f"{out} is a folder; --out names a file")
    if out.exists() and any(map(out.samefile, inputs)):
        raise SimulError(f"{out} is an input, and would be replaced; choose another --out")


def _references(arguments: Namespace, count: int, what: str) -> list[tuple[str, ...]]:
    return list(zip(*(_read_reference(path, count, what) for path in arguments.reference), strict=True))


def _read_reference(path: Path, count: int, what: str) -> list[str]:
    lines = read_lines(path)
    if len(lines) < count or any(lines[count:]):
        raise SimulError(f"there are {count} {what}, but {path} has {len(lines)} lines")
    if not any(lines):
        raise SimulError(f"{path} holds no sentences")
    return lines[:count]
