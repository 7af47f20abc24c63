"""The cues of SRT and WebVTT, each as soon as it is complete. webvtt-py parses them, a block at a time."""

import html
import logging
import re
from collections.abc import Iterable, Iterator

import webvtt

from simul.transcripts.incoming import BadLine, numbered_lines

TIMING = re.compile(r"\s*+\d++:\d[^>]*-->")
LIKE_TIMING = re.compile(r"\s*+\d++:\d++[:.,][\d:.,]++\s*+(?:[-–—=>]++\s*+(?:\d++:|$)|$)|.*-->")
LONGEST_BLOCK = 1000  # lines

logger = logging.getLogger(__name__)


def vtt_cues(pieces: Iterable[str]) -> Iterator[webvtt.Caption]:
    header, empty_cue = "", ""
    for number, lines in _blocks(pieces, blank=""):
        if not header and not lines[0].startswith("WEBVTT"):
            raise BadLine(number, "a WebVTT file starts with WEBVTT" + "; is it srt?" * lines[0].isdigit())
        parsed = webvtt.from_string(header + "\n".join(lines))
        header = "WEBVTT\n\n"
        if parsed.parse_issues:
            _refuse_timings(number, lines)
            if empty_cue:  # an editor has trimmed the space on YouTube's blank first line
                parsed = webvtt.from_string("\n".join([header, empty_cue, " ", *lines]))
            else:
                logger.warning("line %d is outside any cue, and is skipped as players skip it", number)
        empty_cue = lines[-1] if TIMING.match(lines[-1]) else ""
        yield from (cue for cue in parsed.captions if cue.lines)


def srt_cues(pieces: Iterable[str]) -> Iterator[webvtt.Caption]:
    timing, index = "", list[str]()
    for number, block in _blocks(pieces, blank=" \t"):
        if not timing and block[0].startswith("WEBVTT"):
            raise BadLine(number, "this is vtt, not srt")
        has_index = block[0].strip(" \t\ufeff").isdigit() and (len(block) == 1 or bool(LIKE_TIMING.match(block[1])))
        lines = block[has_index:]
        if lines and (not timing or LIKE_TIMING.match(lines[0])):
            timing, *lines = lines
        else:  # the last cue goes on after a blank line, and a number that stood alone was part of it
            lines = (index if timing else []) + lines
        index = block if has_index and len(block) == 1 else []
        if timing:
            yield from _srt_cue(number + has_index, timing, lines)


def _srt_cue(number: int, timing: str, lines: list[str]) -> list[webvtt.Caption]:
    if not (TIMING.match(timing) and (cues := _parse_srt([timing, *(lines or ["(empty)"])]))):
        raise BadLine(number, "expected a cue's times, such as 00:00:01,000 --> 00:00:02,500")
    for cue in cues:
        cue.raw_text = html.unescape(cue.raw_text)  # real files hold entities and tags that SRT does not define
    return cues if lines else []


def _parse_srt(lines: list[str]) -> list[webvtt.Caption]:
    try:
        return webvtt.from_string("\n".join(["1", *lines]), format="srt").captions
    except webvtt.MalformedFileError:
        return []


def _refuse_timings(number: int, lines: list[str]) -> None:
    for offset, line in enumerate(lines):
        if LIKE_TIMING.match(line):
            raise BadLine(number + offset, "expected a cue's times, such as 00:01.000 --> 00:02.500")


def _blocks(pieces: Iterable[str], blank: str) -> Iterator[tuple[int, list[str]]]:
    """Runs of lines with at most one cue, and where each starts. A line of nothing but `blank` ends one."""
    first, block = 0, list[str]()
    for number, line in numbered_lines(pieces):
        if not (line.strip(blank) if block else line.strip()):
            if block:
                yield first, block
            block = []
            continue
        if TIMING.match(line) and any(map(TIMING.match, block)):
            index = [block.pop()] if block[-1].strip().isdigit() else []
            yield first, block
            block = index
        block.append(line)
        first = number + 1 - len(block)
        if len(block) > LONGEST_BLOCK:
            raise BadLine(first, f"there are over {LONGEST_BLOCK} lines without a blank one; are these captions?")
    if block:
        yield first, block
