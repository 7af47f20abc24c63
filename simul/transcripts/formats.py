"""The formats of recognisers and captions, by name. A reader is imported only when it is used."""

import logging
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from simul.errors import SimulError
from simul.transcripts.incoming import BadLine, name_of, read_pieces
from simul.transcripts.speech import Speech
from simul.transcripts.words import split_words

# Each takes pieces of text and yields Speech as soon as it can.
READERS = {
    "vosk": "vosk:read",
    "deepgram": "deepgram:read",
    "aws": "aws:read",
    "whisper-streaming": "whisper_streaming:read",
    "elitr": "elitr:read",
    "whisper": "whisper:read",
    "srt": "captions:read_srt",
    "vtt": "captions:read_vtt",
}
CAPTIONS = ("srt", "vtt")
SYNONYMS = {
    "aws-transcribe": "aws",
    "amazon": "aws",
    "amazon-transcribe": "aws",
    "transcribe": "aws",
    "whisperstreaming": "whisper-streaming",
    "whisper-json": "whisper",
    "subrip": "srt",
    "webvtt": "vtt",
    "youtube": "vtt",
    "txt": "text",
    "ndjson": "jsonl",
}

logger = logging.getLogger(__name__)


def format_named(name: str) -> str:
    """The usual spelling of a format's name. An unknown name stays unknown."""
    name = name.strip().lower().replace("_", "-").replace(" ", "-")
    return SYNONYMS.get(name, name)


def format_of(path: str | Path) -> str | None:
    """The format that a file's extension shows, if it shows one."""
    name = format_named(Path(path).suffix.removeprefix("."))
    return name if name in CAPTIONS else None


def read_speech(path: str | Path, format: str | None = None) -> Iterator[Speech]:
    """The updates in a file, or in standard input for `-`, each as soon as it has arrived.

    Words that are still tentative at the end come once more, as stable. Malformed input raises `SimulError` after
    all that precedes it.
    """
    format = format_named(format) if format else format_of(path)
    if format not in READERS:
        raise SimulError(f"the format of {name_of(path)} must be given as one of {', '.join(READERS)}")
    reader = resolve_name(f"{__package__}.{READERS[format]}")
    return _to_the_end(reader(read_pieces(path)), name_of(path))


def _to_the_end(speeches: Iterator[Speech], name: str) -> Iterator[Speech]:
    last, has_words, failure = Speech(), False, None
    try:
        for last in speeches:
            has_words = has_words or bool(last.stable or last.tentative)
            yield last
    except SimulError as error:
        failure = SimulError(f"{name}, {error}") if isinstance(error, BadLine) else error
    if last.tentative:
        yield Speech(last.tentative, spans=last.spans[len(split_words(last.stable)) :], arrived=last.arrived)
    if failure:
        raise failure
    if not has_words:
        logger.warning("%s holds no speech", name)
