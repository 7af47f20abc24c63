"""Reading users' text files, and writing files and folders whole or not at all."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from simul.errors import SimulError

TEXT_ENCODING = "utf-8-sig"
DEMO_TALK = Path(__file__).with_name("demo.txt")

type Lines = tuple[Sequence[str], Sequence[str]]  # sources, and references that may be blank


def read_lines(path: str | Path) -> list[str]:
    """The file's lines, with single spaces between words."""
    with expecting_utf8(path), Path(path).open(encoding=TEXT_ENCODING) as file:
        return [" ".join(line.split()) for line in file]


@contextmanager
def expecting_utf8(name: str | Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise SimulError(f"{name} is not UTF-8 text; save it as UTF-8") from None


def legible(text: str) -> str:
    """Text that holds file names, with a replacement for each byte of theirs that is not UTF-8."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def check_aligned(source: Sequence[str], reference: Sequence[str]) -> int:
    """How many lines pair up. Blank lines after the last text of both do not count."""
    texts = (number for lines in (source, reference) for number, line in enumerate(lines, 1) if line.strip())
    length = max(texts, default=0)
    if length > min(len(source), len(reference)):
        raise SimulError(f"the source has {len(source)} lines, but the reference has {len(reference)}")
    return length


def read_aligned(source: str | Path, reference: str | Path) -> tuple[list[str], list[str]]:
    """A text and its translation, as lists of the same length."""
    sources, references = read_lines(source), read_lines(reference)
    length = check_aligned(sources, references)
    if not any(sources):
        raise SimulError(f"{source} holds no sentences")
    return sources[:length], references[:length]


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a path to write a file or a new folder at; it becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)
