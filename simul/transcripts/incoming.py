"""Text from a file or a pipe, in whatever pieces it arrives."""

import codecs
import io
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from simul.errors import SimulError
from simul.files import TEXT_ENCODING, expecting_utf8

CHUNK_BYTES = 16_384
LONGEST_LINE = 100_000  # characters


class BadLine(SimulError):
    def __init__(self, number: int, problem: str) -> None:
        super().__init__(f"line {number}: {problem}")


def name_of(path: str | Path) -> str:
    return "the input" if path == "-" else str(path)


def read_pieces(path: str | Path) -> Iterator[str]:
    """`-` is standard input. The file is opened at once, so that a missing one is reported before any other work."""
    # Unbuffered: a read returns what is there, and holds no lock that Python needs in order to exit.
    file = io.FileIO(sys.stdin.fileno(), closefd=False) if path == "-" else io.FileIO(path)
    return _decoded(file, name_of(path))


def numbered_lines(pieces: Iterable[str]) -> Iterator[tuple[int, str]]:
    number, unfinished = 1, ""
    for piece in pieces:
        *lines, unfinished = (unfinished + piece).split("\n")
        for line in lines:
            yield number, _limited(number, line)
            number += 1
        _limited(number, unfinished)
    if unfinished:
        yield number, unfinished


def _limited(number: int, line: str) -> str:
    if len(line) > LONGEST_LINE:
        raise BadLine(number, f"the line has over {LONGEST_LINE:,} characters")
    return line


def _decoded(file: io.FileIO, name: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(TEXT_ENCODING)()
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    with file, expecting_utf8(name):
        try:
            while chunk := file.read(CHUNK_BYTES):
                yield newlines.decode(decoder.decode(chunk))
            yield newlines.decode(decoder.decode(b"", final=True), final=True)
        except UnicodeDecodeError as error:
            yield newlines.decode(error.object[: error.start].decode(), final=True)
            raise
