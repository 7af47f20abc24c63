"""Shell completion. The script holds all that it offers, so a Tab never starts Python."""

from argparse import ArgumentParser
from pathlib import Path

import shtab

PATHS_AS_TEXT = ("file", "glossary", "log", "model", "teacher")


def script(parser: ArgumentParser, shell: str) -> str:
    _offer_paths(parser)
    return shtab.complete(parser, shell)


def _offer_paths(parser: ArgumentParser) -> None:
    for action in parser._actions:  # argparse has no public list of them
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                _offer_paths(command)
        elif action.type is Path or action.dest in PATHS_AS_TEXT:
            action.complete = shtab.FILE  # type: ignore[attr-defined]
