"""Deepgram: live `Results`, Flux's `TurnInfo`, or the response for a recording."""

from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct

from simul.transcripts.incoming import BadLine
from simul.transcripts.json_messages import Seconds, read_messages
from simul.transcripts.speech import Speech
from simul.transcripts.timing import Word, as_speech, time_words

WORDLESS = ("Metadata", "SpeechStarted", "UtteranceEnd", "Connected")


class _Word(Struct):
    word: str = ""
    punctuated_word: str | None = None
    start: Seconds | None = None
    end: Seconds | None = None


class _Alternative(Struct):
    transcript: str
    words: tuple[_Word, ...] | None = None


class _Channel(Struct):
    alternatives: list[_Alternative]


class _Recording(Struct):
    channels: list[_Channel]


class _Message(Struct):
    type: str | None = None
    channel: _Channel | list[int] | int | None = None  # in other types than Results, a channel's number
    channel_index: tuple[int, ...] | None = None
    is_final: bool | None = None
    start: Seconds | None = None
    duration: Seconds | None = None
    results: _Recording | None = None
    event: str | None = None  # this and the next three are Flux's
    transcript: str = ""
    audio_window_start: Seconds | None = None
    audio_window_end: Seconds | None = None
    description: str | None = None

    def __post_init__(self) -> None:
        if self.type in (None, "Results") and not (isinstance(self.channel, _Channel) or self.results):
            raise ValueError("it has no `channel.alternatives`")


def read(pieces: Iterable[str]) -> Iterator[Speech]:
    interim: dict[object, list[Word]] = {}  # by channel
    first_line, is_known = 0, False
    for number, message in read_messages(pieces, _Message, "deepgram"):
        first_line = first_line or number
        is_known = is_known or message.type in (None, "Results", "TurnInfo", *WORDLESS)
        if message.type == "Error":
            raise BadLine(number, f"Deepgram reports an error: {message.description or 'it gives no reason'}")
        if isinstance(message.channel, _Channel):
            yield _result(message, message.channel, interim)
        elif message.type == "TurnInfo":
            yield _turn(message)
        elif message.results:
            yield from (as_speech(_words(channel), end=True) for channel in message.results.channels)
    if first_line and not is_known:
        raise BadLine(first_line, "this is not in the deepgram format: no message has the type Results")


def _result(message: _Message, channel: _Channel, interim: dict[object, list[Word]]) -> Speech:
    """`is_final` freezes a span, not a sentence. `speech_final` can mean 10 ms of silence, so it ends nothing."""
    start, duration, key = message.start, message.duration, message.channel_index
    end = None if start is None or duration is None else start + duration
    words = _words(channel, start, end)
    if message.is_final is False:
        interim[key], words = words, []
    else:
        # A final result may stop short of the last interim one, whose further words then stay tentative.
        frozen = max([end or 0, *(word.span[1] for word in words[-1:] if word.span)])
        has_times = end and channel.alternatives and channel.alternatives[0].words
        interim[key] = [word for word in interim.get(key, []) if has_times and word.span and word.span[0] >= frozen]
    return as_speech(words, list(chain(*interim.values())), arrived=end)


def _turn(message: _Message) -> Speech:
    text, end = message.transcript, message.audio_window_end
    words = time_words(text, [(text, message.audio_window_start, end)])
    return (
        as_speech(words, end=True, arrived=end) if message.event == "EndOfTurn" else as_speech([], words, arrived=end)
    )


def _words(channel: _Channel, start: float | None = None, end: float | None = None) -> list[Word]:
    best = channel.alternatives[0] if channel.alternatives else _Alternative("")
    stretches = [(word.punctuated_word or word.word, word.start, word.end) for word in best.words or ()]
    return time_words(best.transcript, stretches or [(best.transcript, start, end)])
