"""A room's stored messages as a file to download."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from urllib.parse import quote

import msgspec

from simul.server.messages import Translation
from simul.transcripts.caption_writer import write_captions

FORMATS = {"text": ("txt", "text/plain"), "srt": ("srt", "application/x-subrip"), "vtt": ("vtt", "text/vtt")}
_decode = msgspec.json.Decoder(Translation).decode


def write_transcript(frames: Iterable[tuple[float, bytes]], replacements: Mapping[int, str], format: str) -> bytes:
    segments = _segments(frames, replacements)
    if format == "text":
        return "".join(f"{text}\n" for text, _, _ in segments).encode()
    return write_captions(segments, format).encode()


def download_headers(room: str, label: str, format: str) -> dict[str, str]:
    extension, media_type = FORMATS[format]
    name = re.sub(r"[^\w-]+", "_", room) + f".{label}.{extension}"
    plain = re.sub(r"[^\w.-]+", "_", name, flags=re.ASCII)
    return {
        "Content-Type": f"{media_type}; charset=utf-8",
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name)}",
    }


def _segments(
    frames: Iterable[tuple[float, bytes]], replacements: Mapping[int, str]
) -> Iterator[tuple[str, float, float]]:
    """Each one's text, and the times of its first and last messages."""
    timed = ((max(time, 0), _decode(frame)) for time, frame in frames)
    for number, group in groupby(timed, lambda each: each[1].segment):
        times, messages = zip(*group, strict=True)
        if text := replacements.get(number) or "".join(message.stable for message in messages).strip():
            yield text, times[0], times[-1]
