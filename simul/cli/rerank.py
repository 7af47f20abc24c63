"""Print the best hypothesis of each n-best list, one a line."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

NBEST_HELP = "n-best lists in Moses format: id ||| text ||| features ||| total score"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("nbest", type=Path, metavar="NBEST", help=NBEST_HELP)
    parser.add_argument("--weights", type=Path, help="as `simul tune` writes them (default: go by the total score)")


def run(arguments: Namespace) -> None:
    from simul.tuning.nbest import read_nbest
    from simul.tuning.reranking import rerank
    from simul.tuning.weights import read_weights

    weights = arguments.weights and read_weights(arguments.weights)
    for hypothesis in rerank(read_nbest(arguments.nbest), weights):
        print(" ".join(hypothesis.text.splitlines()))  # such as U+2028, at which some readers start a new line
