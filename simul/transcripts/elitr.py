"""ELITR's online text flow: a line replaces all text from its start on, so what is earlier is stable."""

import re
from collections.abc import Iterable, Iterator, Sequence

from simul.transcripts.columns import Row, read_rows
from simul.transcripts.speech import Speech
from simul.transcripts.timing import Word, as_speech, time_words

PARAGRAPH = "\ue000"  # stands for <br> as a word with no letters, which takes no time
BREAKS = re.compile(r"<br ?/?>", re.IGNORECASE)
CLITIC = re.compile(r"(?:['’](?:m|s|t|d|n|re|ve|ll)|n['’]t)[.,;:!?]*", re.IGNORECASE)
REMEMBERED = 200  # stable words, so that a line which goes back over them does not double them
COMPARED = 8  # words, to find where an overlapping line begins


def read(pieces: Iterable[str]) -> Iterator[Speech]:
    flow, previous, is_behind = _Flow(), None, False
    for row in read_rows(pieces):
        flow.replace(row, previous)
        # To fix its first words, a line is cut short, and the rest follows at once. That withdraws nothing.
        is_behind = previous is not None and (row.end < previous.end or row.start == row.end)
        if not is_behind:
            yield from flow.report(row)
        previous = row
    if previous and is_behind:
        yield from flow.report(previous)


class _Flow:
    def __init__(self) -> None:
        self._words: list[Word] = []
        self._stable = self._reported = 0  # how many of those precede the last line, and how many were sent as stable

    def replace(self, row: Row, previous: Row | None) -> None:
        text = BREAKS.sub(f" {PARAGRAPH} ", row.text.removesuffix("...").removesuffix("…"))
        new = time_words(text, [(text, row.start, row.end)])
        if previous is None or previous.start < row.start >= previous.end:
            self._stable = len(self._words)
        elif row.start != previous.start:
            by_time = sum(sum(word.span or ()) / 2 < row.start for word in self._words)
            self._stable = self._overlap(new, by_time) if row.start > previous.start else by_time
        self._words[self._stable :] = new

    def report(self, row: Row) -> Iterator[Speech]:
        arrived = row.end if row.emitted is None else row.emitted
        stable = max(self._stable, self._reported)
        if self._reported < stable < len(self._words) and CLITIC.fullmatch(self._words[stable].text):
            stable -= 1  # "I" waits for its "'m"
        paragraphs: list[list[Word]] = [[]]
        for word in self._words[self._reported : stable]:
            if word.text != PARAGRAPH:
                paragraphs[-1].append(word)
            elif paragraphs[-1] or len(paragraphs) == 1:
                paragraphs.append([])
        for number, paragraph in enumerate(paragraphs, 1):
            later = [word for words in paragraphs[number:] for word in words] + self._words[stable:]
            if paragraph or number == 1:
                yield as_speech(_mended(paragraph), _mended(later), end=number < len(paragraphs), arrived=arrived)
        forgotten = max(0, self._stable - REMEMBERED)
        del self._words[:forgotten]
        self._stable, self._reported = self._stable - forgotten, stable - forgotten

    def _overlap(self, new: Sequence[Word], guess: int) -> int:
        """Where a line that starts inside the last one takes over. Times within a line are only estimates."""
        opening = [_bare(word) for word in new[:COMPARED]]

        def likeness(index: int) -> tuple[int, int]:
            old = map(_bare, self._words[index : index + COMPARED])
            return sum(a == b for a, b in zip(old, opening, strict=False)), -abs(index - guess)

        return max([guess, *range(self._stable, len(self._words))], key=likeness)


def _bare(word: Word) -> str:
    return word.text.casefold().strip(".,;:!?")


def _mended(words: Iterable[Word]) -> list[Word]:
    mended: list[Word] = []
    for word in words:
        if mended and CLITIC.fullmatch(word.text):
            text, span = mended[-1]
            mended[-1] = Word(text + word.text, span and word.span and (span[0], max(span[1], word.span[1])))
        elif word.text != PARAGRAPH:
            mended.append(word)
    return mended
