"""Write a pack that remembers corrected translations. The model is not trained, and its pack stays as it is."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from simul.cli.options import add_model_options, load_engine
from simul.cli.training import command_line, remember_defaults
from simul.files import read_aligned


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--source", type=Path, required=True, help="what was said, one segment a line")
    parser.add_argument("--reference", type=Path, required=True, help="its corrected translation, line by line")
    parser.add_argument("--out", type=Path, required=True, metavar="PACK", help="the folder to write")
    parser.add_argument(
        "--tables",
        type=str.lower,
        choices=["old-new", "in-out", "3-tables"],
        default="in-out",
        help="how the pack's updates are grouped, each table with its own weight (default: %(default)s)",
    )
    parser.add_argument("--out-of-domain", action="store_true", help="these lines are general text, not corrections")
    add_model_options(parser)
    remember_defaults(parser)


def run(arguments: Namespace) -> None:
    from simul.adaptation.update import update
    from simul.model.pack import check_destination

    pairs = list(zip(*read_aligned(arguments.source, arguments.reference), strict=True))
    check_destination(arguments.out)
    command = command_line("update", arguments, arguments.defaults)
    update(load_engine(arguments), pairs, arguments.out, arguments.tables, not arguments.out_of_domain, command)
    print(arguments.out)
