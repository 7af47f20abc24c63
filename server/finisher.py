"""Translating rooms' finished segments again for their transcripts, in the time that live streams leave."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NoReturn

from simul.decoding.engine import Engine
from simul.server.database import Change, Database, FinalChange, Write
from simul.server.messages import Refusal
from simul.server.room import PRIVATE, FinishedSegment
from simul.server.store import Store
from simul.server.venue import Venue

type Translate = Callable[[Iterable[str]], Iterator[str]]
type FinalPass = Callable[[Engine], Translate]

log = logging.getLogger(__name__)


class _Yielding(Engine):
    """It shares the model, but has its own caches, so no live stream ever waits for their lock."""

    def __init__(self, live: Engine, idle: threading.Event) -> None:
        super().__init__(live.model, window=live.window)
        self._idle = idle

    def in_chunks[T](self, work: Callable[[Sequence[T]], None], items: Sequence[T]) -> None:
        for item in items:
            self._idle.wait()
            work([item])


class Finisher:
    def __init__(self, venue: Venue, store: Store, final: FinalPass, idle: threading.Event) -> None:
        self._venue, self._store = venue, store
        self._engines = {pair: _Yielding(each.engine, idle) for pair, each in venue.translators.items()}
        self._translate = {pair: final(engine) for pair, engine in self._engines.items()}
        self._due: dict[tuple[str, str], None] = {}  # rooms and languages, which take turns
        self._wanted = asyncio.Event()
        store.on_written = self._notice

    async def run(self) -> NoReturn:
        self._due |= dict.fromkeys(await self._store.read(Database.tracks))
        while True:
            self._wanted.clear()
            while self._due:
                room, lang = track = next(iter(self._due))
                del self._due[track]
                query = partial(Database.next_to_finish, room=room, lang=lang, pairs=list(self._engines))
                if not room.startswith(PRIVATE) and (segment := await self._store.read(query)):
                    await self._finish(room, segment)
                    self._due[track] = None
            await self._wanted.wait()

    def _notice(self, change: Write) -> None:
        if isinstance(change, Change) and change.segments:
            self._due |= dict.fromkeys((change.room, segment.lang) for segment in change.segments)
            self._wanted.set()

    async def _finish(self, room: str, segment: FinishedSegment) -> None:
        """Where it cannot be done, an empty text is stored, and the transcript keeps the live one."""
        try:
            self._engines[segment.pair].guide = await self._venue.guide(room, segment.pair)
        except Refusal as refusal:
            log.warning("a segment keeps its live translation: %s", refusal.error.message)
            text = ""
        else:
            text = await asyncio.to_thread(self._text, segment)
        change = FinalChange(room, segment.lang, segment.segment, text)
        await self._store.save(lambda: (change, lambda: None)).wait()

    def _text(self, segment: FinishedSegment) -> str:
        try:
            return next(self._translate[segment.pair]([segment.source]))
        except Exception as error:  # noqa: BLE001 (the live streams must go on, and the message may quote the speech)
            log.error("the final pass failed on a segment with %s", type(error).__name__)
            return ""
