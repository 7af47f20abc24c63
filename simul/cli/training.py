"""What the commands that train a pack share."""

import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args, get_type_hints

from simul.errors import SimulError
from simul.files import read_aligned, read_lines


def add_training_options(parser: ArgumentParser, settings: type[Any]) -> None:
    parser.add_argument("--source", type=Path, required=True, help="text to train on, one sentence a line")
    parser.add_argument("--reference", type=Path, help="its translation, line by line")
    parser.add_argument("--dev-source", type=Path, help="text to score on (default: lines held out of --source)")
    parser.add_argument("--dev-reference", type=Path, help="its translation")
    parser.add_argument("--out", type=Path, required=True, metavar="PACK", help="the folder to write")
    group = parser.add_argument_group("training")
    kinds = get_type_hints(settings)
    for item in fields(settings):
        group.add_argument(
            f"--{item.name.replace('_', '-')}",
            type=next(iter(get_args(kinds[item.name])), kinds[item.name]),
            default=item.default,
            choices=item.metadata["choices"],
            help=item.metadata["help"] + " (default: %(default)s)" * (item.default is not None),
        )


def read_settings[T](arguments: Namespace, settings: type[T]) -> T:
    return settings(**{name: getattr(arguments, name) for name in get_type_hints(settings)})


def read_text(source: Path, reference: Path | None) -> tuple[list[str], list[str]]:
    """Lines and their references, which are blank if there are none."""
    if reference:
        return read_aligned(source, reference)
    if not any(lines := read_lines(source)):
        raise SimulError(f"{source} holds no sentences")
    return lines, [""] * len(lines)


def read_dev(arguments: Namespace) -> tuple[list[str], list[str]] | None:
    if arguments.dev_reference and not arguments.dev_source:
        raise SimulError("--dev-reference needs --dev-source")
    return arguments.dev_source and read_text(arguments.dev_source, arguments.dev_reference)


def command_line(name: str, arguments: Namespace, parser_defaults: dict[str, Any]) -> str:
    """The command for a pack's card. Packs get shared, so it gives files by name, without their folders."""
    words = ["simul", name]
    for option, value in vars(arguments).items():
        if value != parser_defaults.get(option, value):
            is_path = isinstance(value, Path) or (option in ("model", "teacher") and Path(value).exists())
            words.append(f"--{option.replace('_', '-')}")
            words += [] if value is True else [Path(value).name if is_path else str(value)]
    return shlex.join(words)


def remember_defaults(parser: ArgumentParser) -> None:
    files = "source", "reference", "out"
    parser.set_defaults(defaults=vars(parser.parse_args([f"--{name}=" for name in files])) | dict.fromkeys(files))
