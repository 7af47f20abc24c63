"""Find the feature weights under which n-best lists score best, for `simul rerank`."""

import logging
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from simul.cli.rerank import NBEST_HELP
from simul.cli.training import read_settings
from simul.errors import SimulError
from simul.files import read_lines

if TYPE_CHECKING:
    from simul.tuning.metrics import Metric

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    # Spelled out here, since every command runs this, and the live ones must not import `simul.tuning`.
    parser.add_argument("nbest", type=Path, metavar="NBEST", help=NBEST_HELP)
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


def run(arguments: Namespace) -> None:
    # Before NumPy loads. The products are many and small, and threads would round them differently on each machine.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from simul.tuning.nbest import read_nbest
    from simul.tuning.reranking import tune_weights
    from simul.tuning.settings import Settings
    from simul.tuning.weights import read_weights, write_weights

    settings, metric = read_settings(arguments, Settings), _metric(arguments)
    _check_out(arguments.out, [arguments.nbest, *arguments.reference])
    start = arguments.weights and read_weights(arguments.weights)
    lists = read_nbest(arguments.nbest)
    references = list(zip(*(_read_reference(path, len(lists)) for path in arguments.reference), strict=True))
    weights = tune_weights(lists, references, metric, settings, start)
    write_weights(arguments.out, weights)
    log.info("%s", weights.note)
    print(arguments.out)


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


def _read_reference(path: Path, lists: int) -> list[str]:
    lines = read_lines(path)
    if len(lines) < lists or any(lines[lists:]):
        raise SimulError(f"there are {lists} lists, but {path} has {len(lines)} lines")
    if not any(lines):
        raise SimulError(f"{path} holds no sentences")
    return lines[:lists]
