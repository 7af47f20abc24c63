"""Commands in processes of their own, as a user runs them."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import psutil

from benchmarks.bench import Lines
from benchmarks.timing import Timing, now
from simul.errors import SimulError

SIMUL = ("-m", "simul")
MEGABYTE = 10**6


class Program:
    """A running Python command, with pipes at both ends."""

    def __init__(self, process: psutil.Popen, errors: IO[bytes]) -> None:
        self.process, self._errors = process, errors

    def write(self, text: str) -> None:
        self.process.stdin.write(text.encode())
        self.process.stdin.flush()

    def wait_for_output(self) -> None:
        if not self.process.stdout.peek(1):
            raise self._failure()

    def read_line(self) -> str:
        self.wait_for_output()
        return self.process.stdout.readline().decode()

    def finish(self, text: str = "") -> list[str]:
        """Write the last of the input, and return the rest of the output once the command has ended."""
        output, _ = self.process.communicate(text.encode())
        if self.process.returncode:
            raise self._failure()
        return output.decode().splitlines()

    @property
    def errors(self) -> str:
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace").strip()

    def _failure(self) -> SimulError:
        return SimulError(f"python {' '.join(self.process.args[1:])} failed: {self.errors[-1000:]}")


class Server(NamedTuple):
    url: str
    process: psutil.Process

    @property
    def megabytes(self) -> float:
        """Its resident memory."""
        return self.process.memory_info().rss / MEGABYTE


@contextmanager
def running(*arguments: str | Path, log_to_output: bool = False) -> Iterator[Program]:
    pipe, command = subprocess.PIPE, [sys.executable, *map(str, arguments)]
    with tempfile.TemporaryFile() as errors:
        stderr = subprocess.STDOUT if log_to_output else errors
        with psutil.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr) as process:
            try:
                yield Program(process, errors)
            finally:
                if process.poll() is None:
                    process.kill()


@contextmanager
def serving(speakers: int = 1, *more: str) -> Iterator[Server]:
    """`simul serve` on the loopback interface, by default on a free port."""
    options = ("--host=127.0.0.1", "--port=0", f"--max-speakers={speakers}", *more)
    with running(*SIMUL, "serve", *options, log_to_output=True) as program:
        while not (address := re.search(r"ws://\S+", program.read_line())):
            pass
        yield Server(address[0], program.process)


def time_command(*arguments: str | Path) -> Timing:
    start = now()
    with running(*arguments) as program:
        program.finish()
    return now().since(start)


def as_text(lines: Lines) -> str:
    return "".join(f"{line}\n" for line in lines)
