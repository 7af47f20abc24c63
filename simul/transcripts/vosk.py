"""Vosk: a `partial` replaces the open utterance, and a `text` closes it."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from simul.transcripts.annotations import without_sounds
from simul.transcripts.json_messages import Seconds, read_messages
from simul.transcripts.speech import Speech
from simul.transcripts.timing import Word, as_speech, time_words


class _Word(Struct):
    word: str
    start: Seconds | None = None
    end: Seconds | None = None


class _Message(Struct):
    partial: str | None = None
    partial_result: tuple[_Word, ...] = ()
    text: str | None = None
    result: tuple[_Word, ...] = ()
    alternatives: tuple[_Message, ...] = ()

    def __post_init__(self) -> None:
        if self.partial is None and self.text is None and not self.alternatives:
            raise ValueError("it has neither `partial` nor `text`")


def read(pieces: Iterable[str]) -> Iterator[Speech]:
    for _, message in read_messages(pieces, _Message, "vosk"):
        best = message.alternatives[0] if message.alternatives else message
        if best.text is None:
            yield as_speech(tentative=_words(best.partial or "", best.partial_result))
        else:
            # There is no punctuation, so the silence that closed the utterance is the best sign of a sentence's end.
            yield as_speech(_words(best.text, best.result), end=True)


def _words(text: str, words: Iterable[_Word]) -> list[Word]:
    return time_words(without_sounds(text), [(without_sounds(word.word), word.start, word.end) for word in words])
