"""Teach a model to translate from a prefix, and write a pack.

The same command resumes a run that was stopped. For several processes, start it with `torchrun -m simul adapt`.
"""

import os
from argparse import ArgumentParser, Namespace

from simul.adaptation.settings import Settings
from simul.cli.options import add_model_options
from simul.cli.training import (
    add_training_options,
    command_line,
    read_dev,
    read_settings,
    read_text,
    remember_defaults,
)


def configure(parser: ArgumentParser) -> None:
    add_training_options(parser, Settings)
    parser.add_argument(
        "--teacher", help="the model to distil from (default: t5-base for t5-small, or else the model itself)"
    )
    add_model_options(parser)
    remember_defaults(parser)


def run(arguments: Namespace) -> None:
    from simul.model.pack import check_destination, resolve

    settings = read_settings(arguments, Settings)
    lines, dev = read_text(arguments.source, arguments.reference), read_dev(arguments)
    pack = resolve(arguments.pair, arguments.model).with_window(arguments.window)
    check_destination(arguments.out)

    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # PyTorch's huge pages: page faults cost a fifth of a step
    from simul.adaptation import ranks
    from simul.adaptation.adapt import adapt

    command = command_line("adapt", arguments, arguments.defaults)
    with ranks.joining(arguments.device) as device:
        adapt(pack, lines, arguments.out, settings, teacher=arguments.teacher, dev=dev, device=device, command=command)
        if ranks.is_first():
            print(arguments.out)
