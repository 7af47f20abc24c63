"""A stream's updates as text, the server's messages, or captions."""

from itertools import count
from typing import TYPE_CHECKING, Protocol

from simul.decoding.stream import Update
from simul.transcripts.speech import Speech

if TYPE_CHECKING:
    from simul.server.messages import Translation


class Writer(Protocol):
    header: str = ""

    def hear(self, speech: Speech) -> None:
        """Is told all that the stream is fed."""
        return

    def formatted(self, update: Update) -> str: ...


def open_writer(format: str, language: str) -> Writer:
    return TextWriter() if format == "text" else _Messages(language) if format == "jsonl" else _Captions(format)


class TextWriter(Writer):
    _line_is_empty = True

    def formatted(self, update: Update | Translation) -> str:
        text = update.stable.lstrip() if self._line_is_empty else update.stable
        self._line_is_empty = update.end or (self._line_is_empty and not text)
        return text + "\n" * update.end


class _Messages(Writer):
    def __init__(self, language: str) -> None:
        self._language, self._numbers = language, count(1)

    def formatted(self, update: Update) -> str:
        from simul.server.messages import Translation, encode

        fields = {name: getattr(update, name) for name in ("segment", "stable", "tentative", "end", "heard")}
        return encode(Translation(seq=next(self._numbers), lang=self._language, **fields)).decode() + "\n"


class _Captions(Writer):
    def __init__(self, format: str) -> None:
        from simul.transcripts.caption_writer import CaptionWriter
        from simul.transcripts.timeline import Timeline

        self._writer, self._timeline, self._texts = CaptionWriter(format), Timeline(), list[str]()
        self.header = self._writer.header

    def hear(self, speech: Speech) -> None:
        self._timeline.hear(speech)

    def formatted(self, update: Update) -> str:
        self._texts.append(update.stable)
        if not update.end:
            return ""
        text, self._texts = "".join(self._texts), []
        return self._writer.cues(text, self._timeline.take(update.source, update.heard))
