"""What the parts of one run share: the text, the translator and the amount of work."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from simul.api import load
from simul.decoding.stream import MAX_WORDS
from simul.errors import SimulError
from simul.files import read_aligned, read_lines

type Lines = Sequence[str]


class Bench:
    def __init__(
        self, text: Path, scale: float = 1.0, train_text: Path | None = None, train_out: Path | None = None
    ) -> None:
        self.text, self.scale = text, scale
        self.train_text, self.train_out = train_text, train_out
        self.lines = read_sentences(text)
        beside = text.with_suffix(".de")
        self.references = dict(zip(*read_aligned(text, beside), strict=True)) if beside.exists() else {}
        self.translator = load()
        self.base = self.translator.engine.model.pack.manifest.base.name
        self.peer_words_per_second: float | None = None  # in batches; one part measures it for another

    def scaled(self, amount: int) -> int:
        return max(1, round(amount * self.scale))

    @property
    def file_lines(self) -> Lines:
        """The whole text, or its start at a scale below 1."""
        return self.lines[: self.scaled(len(self.lines))]

    def references_for(self, lines: Lines) -> list[str]:
        """Where only the time to score matters, a line stands in for its missing reference."""
        return [self.references.get(line) or line for line in lines]


def read_sentences(path: Path) -> list[str]:
    """The lines that every interface takes as one segment."""
    if not (lines := [line for line in read_lines(path) if 0 < len(line.split()) <= MAX_WORDS]):
        raise SimulError(f"{path} has no line of 1 to {MAX_WORDS} words")
    return lines


def count_words(lines: Iterable[str]) -> int:
    return sum(len(line.split()) for line in lines)


def take(lines: Iterator[str], words: int) -> list[str]:
    """The next whole lines that together have at least this many words."""
    taken = []
    while words > 0:
        taken.append(next(lines))
        words -= len(taken[-1].split())
    return taken


def spoken(lines: Lines) -> Iterator[tuple[str, bool]]:
    """Each word, and whether it ends its line."""
    for words in map(str.split, lines):
        for number, word in enumerate(words, 1):
            yield word, number == len(words)
