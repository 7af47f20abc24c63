"""What is new in a speaker's messages. There is no I/O here, and no clock."""

import re
import zlib
from collections.abc import Iterator
from itertools import islice

import msgspec

from simul.server.messages import Refusal, Text
from simul.transcripts.words import WORD, join_words, split_words

PORTION = re.compile(rf"(?:(?:{WORD.pattern})\s*+){{1,64}}")  # few enough words that feeding them holds up no round
OVERHEAD = 64  # what a portion weighs besides its characters, so that empty ones count too
MAX_TENTATIVE = 2000  # characters
MAX_REVISIONS = 256  # that are recognised when they are sent again


class Portion(msgspec.Struct, frozen=True, omit_defaults=True):
    """A `text` message's new words, or some of them. The last three fields each make it something else."""

    text: str = ""
    words: int = 0
    tentative: str = ""
    end: bool = False
    continues: bool = False  # it is not the first of its message
    resent: bool = False  # a message with nothing new, which only needs its answer
    flush: bool = False  # a pause
    lag: float | None = None  # a turn of the dial

    @property
    def weight(self) -> int:
        return len(self.text) + len(self.tentative) + OVERHEAD

    @property
    def is_speech(self) -> bool:
        return not (self.resent or self.flush or self.lag is not None)


RESENT = Portion(resent=True)
FLUSH = Portion(flush=True)


class Speaker(msgspec.Struct):
    received: int = 0
    tentative: str = ""
    ended_at: int | None = None  # words received at the latest `end`
    revisions: list[int] = []  # checksums of the tentative texts since the last stable word
    replayed: int | None = None  # how far through those a client that resumed has got, while it repeats them

    @property
    def said(self) -> tuple[int, str]:
        """A pause is a time in which this stays the same."""
        return self.received, self.tentative

    def reconnect(self) -> None:
        """`received` does not say which tentative texts arrived, so a client may send them all again."""
        self.replayed = 0

    def hear(self, text: Text) -> Iterator[Portion]:
        """At least one portion. Each is counted as it is taken, so a long message may be left half heard."""
        overlap = 0 if text.at is None else self.received - text.at
        if overlap < 0:
            raise Refusal("gap", f"at is {text.at}, but the next word is number {self.received}")
        words, tentative = WORD.finditer(text.stable), _shortened(text.tentative)
        if sum(1 for _ in islice(words, overlap)) < overlap:
            yield RESENT  # its tentative words and its `end` are out of date too
        elif first := next(words, None):
            yield from self._cut(text.stable[first.start() :], tentative, text.end)
        elif text.at is None:
            yield self._count(Portion(tentative=tentative, end=text.end))
        else:
            end = text.end and self.ended_at != self.received
            is_old = self._is_replay(tentative) or tentative == self.tentative
            yield RESENT if is_old and not end else self._count(Portion(tentative=tentative, end=end))

    def _is_replay(self, tentative: str) -> bool:
        if self.replayed is None or (checksum := _checksum(tentative)) not in self.revisions[self.replayed :]:
            return False
        self.replayed = self.revisions.index(checksum, self.replayed)
        return True

    def _cut(self, new: str, tentative: str, end: bool) -> Iterator[Portion]:
        for found in PORTION.finditer(new):
            text, is_last = found[0], found.end() == len(new)
            words, continues = len(split_words(text)), found.start() > 0
            yield self._count(Portion(text, words, tentative if is_last else "", end and is_last, continues))

    def _count(self, portion: Portion) -> Portion:
        self.received += portion.words
        self.tentative, self.replayed = portion.tentative, None
        self.revisions = [*([] if portion.words else self.revisions), _checksum(self.tentative)][-MAX_REVISIONS:]
        if portion.end:
            self.ended_at = self.received
        return portion


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def _shortened(tentative: str) -> str:
    """Nothing is lost by this, since every word comes as stable in the end."""
    if len(tentative) <= MAX_TENTATIVE:
        return tentative
    return join_words(split_words(tentative[: MAX_TENTATIVE + 1])[:-1])
