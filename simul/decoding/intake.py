"""From what a client sends to the words of each segment."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from simul.transcripts.segmentation import Cut, Segmenter
from simul.transcripts.settling import Settler

type Segments = Literal["auto", "client", "lines"]


class Release(NamedTuple):
    words: list[str]
    closes: bool
    received: int  # the client's stable words up to the one that released these


class Intake(msgspec.Struct):
    settler: Settler
    segmenter: Segmenter | None  # None where the client cuts the segments
    received: int = 0

    @property
    def unsettled(self) -> list[str]:
        """The words that a tentative translation would add."""
        waiting = self.settler.waiting
        return self.segmenter.held + waiting if waiting and self.segmenter else waiting

    def hear(self, stable: list[str], tentative: list[str], end: bool) -> Iterator[Release]:
        taken, settled = self.settler.revise(stable, tentative)
        for word, is_taken in zip(stable, taken, strict=True):
            self.received += 1
            if not is_taken:
                yield self._add(word)
        if end:
            yield self._close()
        yield from map(self._add, settled)

    def flush(self) -> Iterator[Release]:
        yield from map(self._add, self.settler.flush())
        yield self._close()

    def _add(self, word: str) -> Release:
        return Release(*(self.segmenter.add(word) if self.segmenter else Cut([word])), self.received)

    def _close(self) -> Release:
        return Release(*(self.segmenter.flush() if self.segmenter else Cut([], closes=True)), self.received)
