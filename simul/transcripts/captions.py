"""SRT and WebVTT as speech. A cue is a stretch of words, and its end is not a sentence's."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from webvtt import Caption

from simul.transcripts.annotations import without_sounds, without_speakers
from simul.transcripts.cue_text import UNCLOSED_TAG, CueText, plain_text
from simul.transcripts.cues import srt_cues, vtt_cues
from simul.transcripts.speech import Speech
from simul.transcripts.timing import Stretch, as_speech, time_words
from simul.transcripts.words import split_words

FLASH = 50  # ms. YouTube shows each line alone for 10 ms as it moves up
UNLIKELY_REPEAT = 4  # words
LONGEST_WORD = 1.0  # seconds. A rolling cue stays up through the silence after its words


def read_srt(pieces: Iterable[str]) -> Iterator[Speech]:
    return _spoken((cue, plain_text(cue.raw_text)) for cue in srt_cues(pieces))


def read_vtt(pieces: Iterable[str]) -> Iterator[Speech]:
    return _spoken((cue, plain_text(UNCLOSED_TAG.sub("", cue.raw_text))) for cue in vtt_cues(pieces))


def _spoken(cues: Iterable[tuple[Caption, CueText]]) -> Iterator[Speech]:
    screen = _Screen()
    for cue, content in cues:
        offset = screen.show(cue, content)
        if words := time_words(_speech_in(content.text[offset:]), _stretches(cue, content, offset, screen.rolls)):
            yield as_speech(words)


def _speech_in(text: str) -> str:
    return without_speakers(without_sounds(text))


def _stretches(cue: Caption, content: CueText, offset: int, rolls: bool) -> Iterator[Stretch]:
    start, end = cue.start_in_milliseconds / 1000, cue.end_in_milliseconds / 1000
    inside = [(place, time) for place, time in content.times if place >= offset and start <= time <= end]
    for (first, begun), (last, ended) in pairwise([(offset, start), *inside, (len(content.text), end)]):
        text = _speech_in(content.text[first:last])
        yield text, begun, min(ended, begun + LONGEST_WORD * len(split_words(text))) if rolls else ended


class _Screen:
    """Tells lines that are only still showing from words that were said again."""

    def __init__(self) -> None:
        self.rolls = False
        self._cue = Caption()
        self._lines: list[str] = []

    def show(self, cue: Caption, content: CueText) -> int:
        """The offset in the cue's text at which its new words begin."""
        written = content.text.split("\n")
        lines = [" ".join(line.split()) for line in written]
        untimed = content.text.count("\n", 0, content.times[0][0]) if content.times else len(lines)
        repeated = self._repeated(lines, untimed)
        if repeated and not self.rolls:
            self.rolls = self._starts_rolling(cue, lines, repeated, bool(content.times))
        is_copy = (cue.start, cue.lines) == (self._cue.start, self._cue.lines)  # as where two HLS segments meet
        self._cue, self._lines = cue, [line for line in lines if line]
        return sum(len(line) + 1 for line in written[: len(lines) if is_copy else repeated * self.rolls])

    def _repeated(self, lines: list[str], untimed: int) -> int:
        """How many of the first lines were the last ones. Where it could be either, the bottom line is new."""
        counts = [*range(min(len(lines) - 1, len(self._lines)), 0, -1), len(lines)]
        return next((count for count in counts if count <= untimed and lines[:count] == self._lines[-count:]), 0)

    def _starts_rolling(self, cue: Caption, lines: list[str], repeated: int, is_timed: bool) -> bool:
        if cue.start_in_milliseconds > self._cue.end_in_milliseconds + FLASH:
            return False
        if cue.end_in_milliseconds - cue.start_in_milliseconds <= FLASH:
            return True
        is_youtubes = (cue.settings.align, cue.settings.position) == ("start", "0%")
        is_long = len(split_words(" ".join(lines[:repeated]))) >= UNLIKELY_REPEAT and any(lines[repeated:])
        return repeated < len(lines) and (is_timed or is_youtubes or is_long)
