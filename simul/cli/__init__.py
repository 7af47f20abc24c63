"""Translate a transcript while the speaker is still talking."""

import io
import logging
import os
import sys
import warnings
from argparse import Action, ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import NoReturn

from simul.errors import SimulError

# Each command and its module in this package. The module's docstring is its help; it has `configure(parser)`
# and `run(arguments)`, and imports anything heavy inside `run`, since every start imports all of them.
COMMANDS = {
    "demo": "demo",
    "translate": "translate",
    "serve": "serve",
    "speak": "speak",
    "eval": "evaluate",
    "train": "train",
    "adapt": "adapt",
    "update": "update",
    "tune": "tune",
    "rerank": "rerank",
}

SHELLS = ("bash", "zsh", "fish", "tcsh", "powershell")

FAILED, MISUSED = 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # a file's name may be any bytes
    try:
        arguments = _parser().parse_args(argv)
        with _own_messages_only():
            arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout once more as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except (SimulError, OSError) as error:
        print(_error_line("simul", _describe(error)), file=sys.stderr)
        return FAILED
    return 0


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(MISUSED, _error_line(self.prog, f"{message}; see `{self.prog} --help`") + "\n")


class _Version(Action):
    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version  # too slow to import on every start

        print("simul", version("simul-mt"))
        parser.exit()


class _Completion(Action):
    def __call__(self, parser: ArgumentParser, _: object, shell: object, *__: object) -> NoReturn:
        from simul.cli.completion import script  # too slow to import on every start

        print(script(parser, str(shell)))
        parser.exit()


def _parser() -> ArgumentParser:
    parser = _Parser(prog="simul", description=__doc__)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    parser.add_argument("--completion", action=_Completion, choices=SHELLS, help="print a shell's completion script")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module_name in COMMANDS.items():
        module = import_module(f"{__name__}.{module_name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


@contextmanager
def _own_messages_only() -> Iterator[None]:
    """Send the `simul` logger to stderr. Libraries get through with errors alone."""
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # the hub's logger has a handler of its own
    os.environ.setdefault("TQDM_LEAVE", "")  # a download's progress bar goes away, even if it fails
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    ours = logging.Filter("simul")
    handler = logging.StreamHandler()
    handler.addFilter(lambda record: record.levelno >= logging.ERROR or ours.filter(record))
    handler.setFormatter(logging.Formatter("simul: %(message)s"))
    logging.getLogger("simul").setLevel(logging.INFO)
    logging.root.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="huggingface_hub")
            yield
    finally:
        logging.root.removeHandler(handler)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def _error_line(command: str, message: str) -> str:
    return f"{command}: error: {' '.join(message.splitlines())}"
