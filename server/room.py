"""Numbering and encoding what is said in a room, by one speaker after another."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Collection
from typing import NamedTuple

import msgspec

from simul.decoding.memorising import MAX_CHARACTERS
from simul.decoding.stream import Update
from simul.guidance.guide import Guide
from simul.server.edits import Edits
from simul.server.guidance import Guidance
from simul.server.history import Archive, Entry, History
from simul.server.messages import Source, Translation, encode
from simul.transcripts.words import join_words, needs_space, split_words

RECENT = 20  # segments that a late viewer gets
CORRECTABLE = 200  # segments of each language whose source is in memory
PRIVATE = "\n"  # starts the name of a stream's own room, which no client can ask for


class Track(msgspec.Struct):
    """Where one language stands."""

    segment: int = 0
    starts: list[int] = []  # the first `seq` of each recent segment
    is_open: bool = False
    last_character: str = ""
    new_speaker: bool = False  # who has no stable text yet
    tentative: str = ""
    heard: int = 0

    def spaced(self, text: str) -> str:
        """A stream does not know that it follows another."""
        joins = self.new_speaker and self.last_character and text and not text[0].isspace()
        return f" {text}" if joins and needs_space(self.last_character, text) else text


class RoomState(msgspec.Struct):
    seq: int = 0
    source: str = ""  # the latest speaker's language
    languages: list[str] = []  # and targets
    tracks: dict[str, Track] = {}
    words: int = 0  # source words that have gone into `source` messages
    unshown: list[str] = []  # and those that have not
    tentative: str = ""
    shown_tentative: str = ""


class FinishedSegment(NamedTuple):
    lang: str
    segment: int
    source: str
    seq: int  # of its last message
    pair: str


class Room:
    def __init__(self, name: str, state: RoomState, archive: Archive | None, edits: Edits) -> None:
        self.name, self.state = name, state
        self.history = History(state.seq, archive)
        self.edits, self.editing = edits, asyncio.Lock()
        self.guidance: dict[str, Guidance] = {}  # by pair
        self._finished = defaultdict[str, deque[FinishedSegment]](lambda: deque(maxlen=CORRECTABLE))

    @property
    def is_private(self) -> bool:
        return self.name.startswith(PRIVATE)

    def guide(self, pair: str) -> Guide | None:
        """Any thread may ask."""
        guidance = self.guidance.get(pair)
        return guidance.guide if guidance else None

    def finished(self, lang: str, segment: int) -> FinishedSegment | None:
        return next((each for each in self._finished[lang] if each.segment == segment), None)

    def welcome(self, pairs: Collection[str]) -> None:
        """A new speaker begins."""
        self.history.deliver(self.history.last)
        self.state.source = next(iter(pairs)).partition("-")[0]
        self.state.languages = [pair.partition("-")[2] for pair in pairs]
        for lang in self.state.languages:
            self.state.tracks.setdefault(lang, Track()).new_speaker = True

    def hear(self, stable: str, tentative: str) -> None:
        """The source goes out with the next translation, so that one `seq` is enough to resume both."""
        if not self.is_private:
            self.state.unshown += split_words(stable)
            self.state.tentative = tentative

    def add(self, lang: str, update: Update) -> FinishedSegment | None:
        track = self.state.tracks[lang]
        self.state.seq = seq = self.state.seq + 1
        stable = track.spaced(update.stable)
        tentative = update.tentative if stable else track.spaced(update.tentative)
        frame = encode(Translation(seq, lang, track.segment, stable, tentative, update.end, update.heard))
        news = bool(stable or update.end) or (tentative, update.heard) != (track.tentative, track.heard)
        self.history.append(Entry(seq, lang, frame, self._source(), not track.is_open, news, time.time()))
        if not track.is_open:
            track.starts = [*track.starts, seq][-RECENT:]
        if stable:
            track.last_character, track.new_speaker = stable[-1], False
        track.is_open, track.tentative, track.heard = not update.end, tentative, update.heard
        track.segment += update.end
        return self._finish(lang, track.segment - 1, update.source) if update.end else None

    def cut_short(self) -> None:
        """End the segments of a stream that cannot, so that the next speaker does not continue them."""
        for lang, track in self.state.tracks.items():
            if track.is_open and not self.is_private:
                self.add(lang, Update(segment=track.segment, stable="", end=True, heard=track.heard))

    def _finish(self, lang: str, number: int, source: str) -> FinishedSegment:
        segment = FinishedSegment(lang, number, source, self.state.seq, f"{self.state.source}-{lang}")
        self._finished[lang].append(segment._replace(source=source[: MAX_CHARACTERS + 1]))  # enough to refuse it
        return segment

    def _source(self) -> bytes:
        state = self.state
        if not state.unshown and state.tentative == state.shown_tentative:
            return b""
        message = Source(state.words, join_words(state.unshown), state.tentative)
        state.words += len(state.unshown)
        state.unshown, state.shown_tentative = [], state.tentative
        return encode(message)
