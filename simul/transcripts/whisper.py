"""Whisper's JSON, as OpenAI's program and API, WhisperX, whisper-timestamped, whisper.cpp and Transformers write it."""

from collections.abc import Iterable, Iterator

from msgspec import Struct, field

from simul.transcripts.annotations import without_sounds
from simul.transcripts.json_messages import Seconds, read_messages
from simul.transcripts.speech import Speech
from simul.transcripts.timing import Stretch, as_speech, time_words


class _Offsets(Struct):
    start: Seconds = field(name="from")  # in fact milliseconds
    end: Seconds = field(name="to")


class _Part(Struct):
    """A transcript, a segment or a word."""

    text: str | None = None
    word: str | None = None
    start: Seconds | None = None
    end: Seconds | None = None
    offsets: _Offsets | None = None  # whisper.cpp
    timestamp: tuple[Seconds | None, Seconds | None] | None = None  # Transformers
    words: list[_Part] | None = None
    segments: list[_Part] | None = None
    transcription: list[_Part] | None = None  # whisper.cpp
    chunks: list[_Part] | None = None  # Transformers

    def __post_init__(self) -> None:
        if all(part is None for part in (self.text, self.word, self.segments, self.transcription, self.chunks)):
            raise ValueError("it has neither `segments` nor `text`")


def read(pieces: Iterable[str]) -> Iterator[Speech]:
    for _, transcript in read_messages(pieces, _Part, "whisper"):
        for segment in transcript.segments or transcript.transcription or transcript.chunks or [transcript]:
            whole = _stretch(segment)
            words = [_stretch(word) for word in segment.words or () if word.start is not None]
            yield as_speech(time_words(whole[0], words or [whole]))


def _stretch(part: _Part) -> Stretch:
    text = without_sounds(part.text or part.word or "")
    if part.offsets:
        return text, part.offsets.start / 1000, part.offsets.end / 1000
    return text, *(part.timestamp or (part.start, part.end))
