"""Playing a transcript by its own times, with its pauses. No real clock is involved, so results are repeatable."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple, Protocol

from simul.transcripts.speech import Speech
from simul.transcripts.words import split_words

PAUSE = 3.0  # seconds
WORDS_A_SECOND = 2.5  # for speech that has no times


class Feedable(Protocol):
    """A stream, or what stands in for one."""

    def feed(self, stable: str = "", tentative: str = "", *, end: bool = False) -> None: ...

    def flush(self) -> None: ...


class Pause(NamedTuple):
    arrived: float  # when it had lasted long enough to count


def play(speeches: Iterable[Speech], pause: float | None = PAUSE) -> Iterator[Speech | Pause]:
    """What a live stream would have been given, in order. Each has `arrived`, and each word has a span."""
    player = Player(pause)
    for speech in speeches:
        yield from player.play(speech)


def deliver(event: Speech | Pause, stream: Feedable) -> None:
    if isinstance(event, Pause):
        stream.flush()
    else:
        stream.feed(event.stable, event.tentative, end=event.end)


class Player:
    """While words are tentative, a pause is time in which the text does not change. Otherwise it is time between
    two words, since a recogniser that only gives finished text may be slow while the speaker goes on.
    """

    def __init__(self, pause: float | None = PAUSE) -> None:
        self._pause = pause
        self._now = self._changed = self._spoken = 0.0  # the last update, change of text, and stable word's end
        self._tentative = ""
        self._is_quiet = True  # nothing has changed since the last pause

    def play(self, speech: Speech) -> Iterator[Speech | Pause]:
        words = split_words(speech.stable)
        if speech.arrived is None and len(words) > 1 and not (speech.tentative or self._tentative):
            # Finished text, such as a caption, is heard a word at a time.
            for n, word in enumerate(words):
                end = speech.end and n == len(words) - 1
                yield from self.play(Speech(word, end=end, spans=speech.spans[n : n + 1]))
            return
        if self._pause and not self._is_quiet and self._silence(speech) >= self._pause:
            self._now = max(self._now, min(self._changed + self._pause, speech.arrived or float("inf")))
            self._is_quiet = True
            yield Pause(self._now)
        yield self._timed(speech, len(words))

    def _silence(self, speech: Speech) -> float:
        if self._tentative:
            return (speech.arrived or 0) - self._changed
        return speech.spans[0][0] - self._spoken if speech.spans else 0

    def _timed(self, speech: Speech, stable: int) -> Speech:
        spans, count = speech.spans, stable + len(split_words(speech.tentative))
        if len(spans) != count:
            times = [round(self._spoken + n / WORDS_A_SECOND, 3) for n in range(count + 1)]
            spans = tuple(pairwise(times))
        self._now = max(self._now, speech.arrived if speech.arrived is not None else spans[-1][1] if spans else 0)
        if stable:
            self._spoken = spans[stable - 1][1]
        if stable or speech.tentative != self._tentative:
            self._changed, self._is_quiet = self._now, False
        self._tentative = speech.tentative
        return speech._replace(spans=spans, arrived=self._now)
