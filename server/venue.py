"""The server's rooms and talks: who may have which, and how long each is kept."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Protocol
from weakref import WeakValueDictionary

from simul.decoding.engine import Engine
from simul.decoding.stream import Segments, Stream
from simul.guidance.corrections import Pair
from simul.guidance.guide import Guide
from simul.server.database import Database
from simul.server.editor import Editor
from simul.server.edits import Edits, Revision
from simul.server.history import Entry
from simul.server.lane import Lane
from simul.server.messages import Accepted, Edit, Error, Listing, Refusal
from simul.server.query import SpeakerQuery
from simul.server.room import PRIVATE, Room, RoomState
from simul.server.scheduler import Scheduler
from simul.server.settings import Settings
from simul.server.store import Store
from simul.server.talk import Talk, TalkState

KEPT_ROOMS = 256  # the latest that were spoken in or edited; any other is in memory only while someone has it
REPLACED = Error("replaced", "this stream was resumed elsewhere, or its room was taken over")
log = logging.getLogger(__name__)


class Translator(Protocol):
    """What `simul.load` returns. Streams with the same engine and equal policies share a batch."""

    @property
    def lag(self) -> float: ...

    @property
    def engine(self) -> Engine: ...

    def stream(self, lag: float | None, segments: Segments, tentative: bool) -> Stream: ...


class Venue:
    def __init__(
        self, translators: Mapping[str, Translator], settings: Settings, scheduler: Scheduler, store: Store | None
    ) -> None:
        self.translators, self.settings, self.store = translators, settings, store
        self._scheduler, self.metrics = scheduler, scheduler.metrics
        self._rooms: WeakValueDictionary[str, Room] = WeakValueDictionary()
        self._kept: dict[str, Room] = {}
        self._talks: dict[str, Talk] = {}  # those that can be resumed
        self._latest: WeakValueDictionary[str, Talk] = WeakValueDictionary()  # by room
        self._waiting: dict[Talk, asyncio.TimerHandle] = {}  # for their speakers, longest first
        self._speakers = 0
        self._editor = Editor(lambda pair: translators[pair].engine, translators, self._rooms_in_memory, store)
        self.metrics.streams.set_function(lambda: self._speakers)
        self.metrics.waiting.set_function(lambda: len(self._waiting))

    async def restore(self, store: Store) -> None:
        for name, record in await store.read(Database.talks):
            state, room = store.decode(record, TalkState), await self.room(name)
            if not state.finished:
                await self._editor.prepare(room, state.pairs.values())
            self._wait_for_speaker(self._open(state, room))

    async def room(self, name: str) -> Room:
        if room := self._rooms.get(name):
            return room
        if not (store := self.store):
            return self._rooms.setdefault(name, Room(name, RoomState(), None, Edits({}, [], 0)))

        async def archive(after: int) -> list[Entry]:
            return await store.read(lambda database: database.entries(name, after))

        state, edits = await store.read(partial(_stored_room, store, name))
        return self._rooms.setdefault(name, Room(name, state, archive, edits))

    async def edit(self, room: Room, pairs: Mapping[str, str], edit: Edit) -> Accepted | Listing:
        answer = await self._editor.answer(room, pairs, edit)
        if isinstance(answer, Accepted):
            self._keep(room)
        return answer

    async def guide(self, name: str, pair: str) -> Guide:
        """What a segment that began now in this room would follow."""
        room = await self.room(name)
        await self._editor.prepare(room, [pair])
        if pair in room.guidance:  # or it would be learned again for each segment
            self._keep(room)
        return room.guide(pair) or self.translators[pair].engine.guide

    def is_live(self, room: Room) -> bool:
        talk = self._latest.get(room.name)
        return bool(talk and talk.connected and not talk.state.outcome)

    @asynccontextmanager
    async def speaking(self, query: SpeakerQuery) -> AsyncIterator[Talk]:
        """A new or resumed talk, for one connection."""
        resumed = None if query.stream is None else self._resumable(query)
        room = resumed.room if resumed else await self._room_for_new_talk(query)
        rival = resumed or self._latest.get(room.name)
        if self._speakers >= self.settings.max_speakers and not (rival and rival.connected):
            self.metrics.refused.inc()
            raise Refusal("full", f"the server is at its limit of speakers ({self._speakers}); try later")
        self._speakers += 1
        try:
            talk = await (self._resume(query) if resumed else self._begin(query, room))
            talk.connected, talk.must_leave = True, False
            try:
                yield talk
            finally:
                talk.connected = False
                talk.changed.fire()
                self._wait_for_speaker(talk)
        finally:
            self._speakers -= 1

    async def _room_for_new_talk(self, query: SpeakerQuery) -> Room:
        query.pairs(self.translators)
        if query.after is not None:
            raise Refusal("bad_query", "after needs the stream to resume")
        room = await self.room(query.room or PRIVATE + secrets.token_hex(12))
        self._check_free(room, query)
        return room

    def _check_free(self, room: Room, query: SpeakerQuery) -> None:
        if self.is_live(room) and not query.takeover:
            raise Refusal("room_taken", "this room has a speaker; add takeover=1 to replace them")

    def _resumable(self, query: SpeakerQuery) -> Talk:
        if not (talk := self._talks.get(query.stream or "")):
            raise Refusal("unknown_stream", "this stream is unknown, or has waited too long; begin a new one")
        if (query.after or 0) > talk.room.history.last:
            raise Refusal("bad_query", f"after is {query.after}, but the last seq is {talk.room.history.last}")
        return talk

    async def _resume(self, query: SpeakerQuery) -> Talk:
        while (talk := self._resumable(query)).connected:
            _dismiss(talk)
            await talk.changed.wait()
        self._waiting.pop(talk).cancel()
        return talk

    async def _begin(self, query: SpeakerQuery, room: Room) -> Talk:
        pairs = query.pairs(self.translators)
        while (unlearned := self._editor.unlearned(room, pairs.values())) or self._is_running(room):
            self._check_free(room, query)  # another may have come while this one waited
            if unlearned:
                await self._editor.prepare(room, unlearned)
                continue
            before = self._latest[room.name]
            if not before.state.outcome:
                before.close(REPLACED)
                _dismiss(before)
            await before.changed.wait()
        seq = room.history.last
        room.welcome(pairs.values())
        options = {name: getattr(query, name) for name in ("lag", "segments", "tentative")}
        return self._open(TalkState(id=secrets.token_urlsafe(12), pairs=pairs, after=seq, last=seq, **options), room)

    def _open(self, state: TalkState, room: Room) -> Talk:
        pause = None if state.segments == "client" else self.settings.pause
        self._talks[state.id] = talk = Talk(state, room, self._scheduler, self.store, pause)
        if state.finished:
            return talk
        self._latest[room.name] = talk
        self._keep(room)
        if missing := set(state.pairs.values()) - set(self.translators):
            log.warning("a stream cannot go on, since %s is no longer served", ", ".join(sorted(missing)))
            talk.fail()
        else:
            talk.start(self._lane(lang, state, room) for lang in state.pairs)
        return talk

    def _lane(self, lang: str, state: TalkState, room: Room) -> Lane:
        stream = self.translators[state.pairs[lang]].stream(state.lag, state.segments, state.tentative)
        snapshot = state.snapshots.get(lang, b"") if self.store else None
        return Lane(
            lang, stream, self.settings.patience, self.metrics, snapshot, partial(room.guide, state.pairs[lang])
        )

    def _is_running(self, room: Room) -> bool:
        talk = self._latest.get(room.name)
        return bool(talk and not talk.over)

    def _rooms_in_memory(self) -> Iterator[tuple[Room, bool]]:
        return ((room, self._is_running(room)) for room in self._rooms.values())

    def _keep(self, room: Room) -> None:
        room.history.limit = self.settings.history * len(room.state.languages)
        if not room.is_private:
            self._kept[room.name] = self._kept.pop(room.name, room)
            if len(self._kept) > KEPT_ROOMS:
                del self._kept[next(iter(self._kept))]

    def _wait_for_speaker(self, talk: Talk) -> None:
        """A finished talk waits too, since its `done` may have been lost; it is the first to make way."""
        self._waiting[talk] = asyncio.get_running_loop().call_later(self.settings.resume_within, self._forget, talk)
        if len(self._waiting) > max(self.settings.max_waiting, self.settings.max_speakers):
            self._forget(min(self._waiting, key=lambda each: not each.over))

    def _forget(self, talk: Talk) -> None:
        self._waiting.pop(talk).cancel()
        del self._talks[talk.state.id]
        talk.forget()


def _stored_room(store: Store, name: str, database: Database) -> tuple[RoomState, Edits]:
    record, corrections = database.room(name), database.corrections(name)
    state = store.decode(record, RoomState) if record else RoomState()
    glossaries = {pair: store.decode(terms, list[Pair]) for pair, terms in database.glossaries(name).items()}
    return state, Edits(glossaries, store.decode(corrections, list[Revision]) if corrections else [], state.seq)


def _dismiss(talk: Talk) -> None:
    if not talk.must_leave:
        talk.must_leave = True
        talk.changed.fire()
