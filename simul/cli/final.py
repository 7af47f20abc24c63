"""Translating input a whole segment at a time, cut as a stream would cut it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from simul.cli.feeding import LULL, Feeder
from simul.cli.reading import Reader
from simul.cli.writing import Writer
from simul.decoding.intake import Intake, Release
from simul.decoding.stream import Update
from simul.errors import SimulError
from simul.search.searcher import LINES, Searcher
from simul.search.task import Line
from simul.transcripts.segmentation import Segmenter
from simul.transcripts.settling import Settler
from simul.transcripts.speech import Speech
from simul.transcripts.words import join_words, split_words
from simul.tuning.nbest import nbest_line


class Whole(NamedTuple):
    number: int
    heard: int  # as in an update
    line: Line


class Collector:
    """Is fed like a stream, and keeps the segments that have ended."""

    def __init__(self, language: str, by_lines: bool, demands: Iterator[Line] | None) -> None:
        self._intake = Intake(Settler(), None if by_lines else Segmenter(language))
        self._by_lines, self._demands = by_lines, demands
        self._words: list[str] = []
        self._count = 0
        self.ended: list[Whole] = []

    def feed(self, stable: str = "", tentative: str = "", *, end: bool = False) -> None:
        self._add(self._intake.hear(split_words(stable), split_words(tentative), end), may_be_empty=self._by_lines)

    def flush(self) -> None:
        self._add(self._intake.flush(), may_be_empty=False)

    def take(self) -> list[Whole]:
        taken, self.ended = self.ended, []
        return taken

    def check_all_used(self) -> None:
        if any(line.prefix or any(line.phrases) for line in self._demands or ()):
            raise SimulError(f"--prefix or --phrases has more lines than the input's {self._count}")

    def _add(self, releases: Iterable[Release], may_be_empty: bool) -> None:
        for words, closes, received in releases:
            self._words += words
            if closes and (self._words or may_be_empty):
                source, self._words = join_words(self._words), []
                line = next(self._demands or iter(()), Line(""))._replace(source=source)
                try:
                    line.check()
                except SimulError as error:
                    raise SimulError(f"line {self._count + 1}: {error}") from None
                self.ended.append(Whole(self._count, received, line))
                self._count += 1


def collect(reader: Reader[str | Speech], feeder: Feeder, collector: Collector) -> Iterator[list[Whole]]:
    """Full batches while there is input, and what there is in a lull. Bad input is reported after all before it."""
    failure = None
    while not (reader.ended or failure):
        try:
            if (item := reader.read(LULL)) is None:
                feeder.wait()
            else:
                feeder.add(item)
        except (SimulError, OSError) as error:
            item, failure = None, error
        if reader.ended:
            feeder.close()
        if item is None or len(collector.ended) >= LINES:
            yield collector.take()
    if failure:
        raise failure
    collector.check_all_used()


def translations(searcher: Searcher, batches: Iterable[list[Whole]], writer: Writer) -> Iterator[str]:
    has_written = False
    for batch in batches:
        for (number, heard, line), text in zip(batch, searcher.translate(each.line for each in batch), strict=True):
            stable = " " * (has_written and bool(text)) + text
            has_written = has_written or bool(text)
            yield writer.formatted(Update(segment=number, stable=stable, end=True, heard=heard, source=line.source))


def nbest_lists(searcher: Searcher, batches: Iterable[list[Whole]]) -> Iterator[str]:
    for batch in batches:
        for whole, hypotheses in zip(batch, searcher.nbest(each.line for each in batch), strict=True):
            yield "".join(f"{nbest_line(whole.number, hypothesis)}\n" for hypothesis in hypotheses)
