"""Translated segments as SRT or WebVTT, in cues that can be read."""

import re
from collections.abc import Iterable, Sequence

import webvtt

from simul.errors import SimulError
from simul.transcripts.formats import CAPTIONS
from simul.transcripts.line_breaks import LONGEST, divide
from simul.transcripts.timing import Stretch, time_words
from simul.transcripts.words import join_words

SHORTEST = 1.0  # seconds
FASTEST = 30  # characters a second
# SRT has no escapes. An invisible word joiner at these places keeps players from seeing a tag, an entity or an arrow.
SRT_MARKUP = re.compile(r"(?<=[<{\\])|(?<=&)(?=#?\w+;)|(?<=--)(?=>)")


def write_captions(segments: Iterable[tuple[str, float, float]], format: str) -> str:
    """A whole `srt` or `vtt` file, from each segment's text and the seconds at which its source began and ended."""
    writer = CaptionWriter(format)
    return writer.header + "".join(writer.cues(segment[0], [segment]) for segment in segments)


class CaptionWriter:
    """Gives a segment's cues at once. A cue that needs longer than its words took delays the start of the next."""

    def __init__(self, format: str) -> None:
        if format not in CAPTIONS:
            raise SimulError(f"captions are srt or vtt, not {format!r}")
        self._is_srt = format == "srt"
        self.header = "" if self._is_srt else "WEBVTT\n\n"
        self._count, self._free = 0, 0.0  # cues so far, and when the last one ends

    def cues(self, text: str, source: Sequence[Stretch]) -> str:
        """`source` is the timed speech that `text` translates, whole or word by word."""
        timed = time_words(text, source)
        words, spans = [word.text for word in timed], [word.span or (0, 0) for word in timed]
        return "".join(
            self._cue([join_words(words[line]) for line in lines], spans[lines[0]][0][0], spans[lines[-1]][-1][1])
            for lines in divide(words, spans)
        )

    def _cue(self, lines: list[str], start: float, end: float) -> str:
        start = max(start, self._free)
        self._free = round(start + min(LONGEST, max(end - start, SHORTEST, sum(map(len, lines)) / FASTEST)), 3)
        self._count += 1
        times = " --> ".join(str(webvtt.Timestamp.from_seconds(time)) for time in (start, self._free))
        text = "\n".join(lines)
        if self._is_srt:
            return f"{self._count}\n{times.replace('.', ',')}\n{SRT_MARKUP.sub('\u2060', text)}\n\n"
        return f"{times}\n{webvtt.escape(text)}\n\n"
