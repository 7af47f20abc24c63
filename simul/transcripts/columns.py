"""Lines of `[emitted_ms] start_ms end_ms text`, which whisper_streaming and ELITR both write."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from simul.transcripts.incoming import BadLine, numbered_lines

TIME = r"\s*+(-?[0-9]{1,13}(?:\.[0-9]++)?)(?!\S)"
TWO_TIMES, THREE_TIMES = re.compile(TIME * 2 + "(.*)"), re.compile(TIME * 3 + "(.*)")
NOTHING = ("", "(None, None, '')")  # older versions of whisper_streaming print the second when they have no text


class Row(NamedTuple):
    line: int
    emitted: float | None
    start: float
    end: float
    text: str


def read_rows(pieces: Iterable[str]) -> Iterator[Row]:
    """Times are in seconds. The first row settles whether rows have two times or three."""
    pattern = None
    for number, line in numbered_lines(pieces):
        line = line.replace("\0", "").strip()  # the server may pad its packets
        if line in NOTHING:
            continue
        pattern = pattern or (THREE_TIMES if _has_emitted(line) else TWO_TIMES)
        if not (match := pattern.fullmatch(line)):
            raise BadLine(number, f"expected `{'emitted_ms ' * (pattern is THREE_TIMES)}start_ms end_ms text`")
        *emitted, start, end = (max(0, float(time) / 1000) for time in match.groups()[:-1])
        yield Row(number, emitted[0] if emitted else None, start, max(start, end), match.groups()[-1].strip())


def _has_emitted(line: str) -> bool:
    """Text may begin with a number too. But words are emitted after they start, at a time that has decimals."""
    if not (match := THREE_TIMES.fullmatch(line)):
        return False
    first, second, third, _ = match.groups()
    return float(second) <= float(third) and (float(first) > float(second) or ("." in first and "." not in second))
