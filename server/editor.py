"""Changing rooms' glossaries and corrections. An edit is checked, learned and stored, and only then put in force."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from functools import partial

import msgspec

from simul.decoding.engine import Engine
from simul.decoding.memorising import check_correction
from simul.errors import SimulError
from simul.guidance.corrections import Pair
from simul.server.database import EditChange
from simul.server.edits import Revision, corrected
from simul.server.glossaries import room_terms
from simul.server.guidance import Guidance, learn
from simul.server.messages import Accepted, Correct, Edit, List, Listed, Listing, Refusal, Remove, SetGlossary
from simul.server.room import Room
from simul.server.store import Store

MAX_BYTES = 512 * 2**20  # of all rooms' guidance
AT_ONCE = 2  # rooms whose edits are worked on, so that one with many holds up no other

type Rooms = Callable[[], Iterable[tuple[Room, bool]]]  # those in memory, and whether each has a running stream


class Editor:
    def __init__(
        self, engine: Callable[[str], Engine], served: Collection[str], rooms: Rooms, store: Store | None
    ) -> None:
        self._engine, self._served, self._rooms, self._store = engine, served, rooms, store
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._jobs: set[asyncio.Task[Refusal | None]] = set()

    async def answer(self, room: Room, pairs: Mapping[str, str], edit: Edit) -> Accepted | Listing:
        """`pairs` are the sender's, by target language."""
        if not (pair := pairs.get(edit.lang)):
            raise Refusal("bad_edit", f"lang must be one of {', '.join(pairs)}, not {edit.lang!r}")
        match edit:
            case List():
                found = [Listed(segment, *texts) for segment, texts in corrected(room.edits.revisions, pair).items()]
                return Listing(edit.lang, room.edits.glossaries.get(pair, []), found)
            case SetGlossary():
                await self._in_turn(room, partial(self._set_glossary, room, pair, edit))
            case Correct():
                await self._in_turn(room, partial(self._correct, room, pair, edit))
            case Remove():
                await self._in_turn(room, partial(self._remove, room, pair, edit))
        return Accepted(edit.lang)

    def unlearned(self, room: Room, pairs: Iterable[str]) -> list[str]:
        """The pairs whose edits are only text: they were read from the state, or have made way for another room's."""
        edited = {*room.edits.glossaries, *(revision.pair for revision in room.edits.revisions)}
        return [pair for pair in pairs if pair in edited and pair in self._served and pair not in room.guidance]

    async def prepare(self, room: Room, pairs: Iterable[str]) -> None:
        async def prepare(pair: str) -> None:
            terms = room.edits.glossaries.get(pair, [])
            room.guidance[pair] = await self._learn(room, pair, terms, room.edits.revisions)

        for pair in self.unlearned(room, pairs):
            await self._in_turn(room, partial(prepare, pair))

    async def _in_turn(self, room: Room, work: Callable[[], Awaitable[None]]) -> None:
        """The work goes on if its sender leaves, or what is stored might not be in force."""

        async def job() -> Refusal | None:
            try:
                async with room.editing, self._turns:
                    await work()
            except SimulError as error:
                return Refusal("bad_edit", str(error))
            except Refusal as refusal:
                return refusal
            return None

        self._jobs.add(task := asyncio.create_task(job()))
        task.add_done_callback(self._jobs.remove)
        if refusal := await asyncio.shield(task):
            raise refusal

    async def _set_glossary(self, room: Room, pair: str, edit: SetGlossary) -> None:
        terms = await asyncio.to_thread(room_terms, edit, pair, self._served)
        guidance = await self._learn(room, pair, terms, room.edits.revisions)
        await self._save(room, pair, terms)
        room.edits.glossaries[pair], room.guidance[pair] = terms, guidance

    async def _correct(self, room: Room, pair: str, edit: Correct) -> None:
        found = room.finished(edit.lang, edit.segment)
        if not found and self._store:
            found = await self._store.read(lambda database: database.segment(room.name, edit.lang, edit.segment))
        if not found or found.seq > room.history.published:
            raise SimulError(f"segment {edit.segment} is not finished, or is no longer held")
        if found.pair != pair:
            raise SimulError(f"segment {edit.segment} was translated with {found.pair}, not {pair}")
        check_correction(found.source, edit.text)
        await self._revise(room, Revision(pair, found.segment, found.seq, found.source, " ".join(edit.text.split())))

    async def _remove(self, room: Room, pair: str, edit: Remove) -> None:
        for old in room.edits.revisions:
            if (old.pair, old.segment) == (pair, edit.segment) and old.text:
                return await self._revise(room, Revision(pair, old.segment, old.seq, "", None))
        raise SimulError(f"segment {edit.segment} has no correction")

    async def _revise(self, room: Room, new: Revision) -> None:
        revisions = room.edits.revised(new)
        guidance = await self._learn(room, new.pair, room.edits.glossaries.get(new.pair, []), revisions)
        await self._save(room, None, revisions)
        room.guidance[new.pair] = guidance
        room.edits.revise(revisions, room.history.published)
        room.history.wake()

    async def _learn(self, room: Room, pair: str, terms: list[Pair], revisions: list[Revision]) -> Guidance:
        known, corrections = room.guidance.get(pair), corrected(revisions, pair).values()
        guidance = await asyncio.to_thread(learn, self._engine(pair), terms, corrections, known)
        if (growth := guidance.size - (known.size if known else 0)) > 0:
            self._make_way(room, growth)
        return guidance

    def _make_way(self, asking: Room, growth: int) -> None:
        sizes = {room: (sum(each.size for each in room.guidance.values()), runs) for room, runs in self._rooms()}
        excess = growth + sum(size for size, _ in sizes.values()) - MAX_BYTES
        for room, (size, runs) in sizes.items():
            if excess > 0 and not runs and room is not asking:
                room.guidance.clear()
                excess -= size
        if excess > 0:
            raise Refusal("full", "the server has no memory left for glossaries and corrections; remove some")

    async def _save(self, room: Room, pair: str | None, record: list[Pair] | list[Revision]) -> None:
        if self._store:
            change = EditChange(room.name, pair, msgspec.msgpack.encode(record))
            await self._store.save(lambda: (change, lambda: None)).wait()
