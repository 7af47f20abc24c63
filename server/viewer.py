"""A viewer's websocket. All that it holds is its place in the room's history, so a slow one delays no one."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from simul.server.connection import first_of, send
from simul.server.edits import Notice
from simul.server.history import GAP, Entry
from simul.server.messages import Error
from simul.server.query import ViewerQuery
from simul.server.room import Room

MAX_VIEWER_FRAME = 2**12  # bytes that the server reads before it refuses; there are too many viewers for more
CANNOT_SPEAK = Error("unauthorized", "a viewer cannot send messages")
BEGAN_ANEW = Error("gap", "this room has begun anew, and its seq with it")


class Viewer:
    def __init__(self, websocket: ServerConnection, room: Room, query: ViewerQuery) -> None:
        self._websocket, self._room, self._query = websocket, room, query
        self._lang = query.lang
        self._seeking = False  # the start of a segment
        self._began = 0  # the `seq` before the first that it may have
        self._notices = room.edits.count  # that it has been considered for

    async def run(self) -> Error | None:
        self._websocket.protocol.max_message_size = MAX_VIEWER_FRAME
        return await first_of(self._follow(), self._refuse_speech())

    async def _refuse_speech(self) -> Error | None:
        with suppress(ConnectionClosed):
            await self._websocket.recv()
            return CANNOT_SPEAK
        return None

    async def _follow(self) -> None:
        after, history = self._query.after, self._room.history
        if after is not None and after > history.last:
            await send(self._websocket, BEGAN_ANEW)
            after = None
        is_late = after is None
        if after is None:
            after = self._began = self._before_recent()
            self._seeking = True
        else:
            await self._amend(after, partial(_given_since, after))
        while True:
            await self._catch_up(after)
            for entry in await history.read(after):
                await self._catch_up(after)  # so that having a `seq` means having the notices from before it
                if entry.seq > after + 1 and not is_late:
                    self._seeking = True
                    await send(self._websocket, GAP)
                after, is_late = entry.seq, False
                await self._show(entry)

    def _before_recent(self) -> int:
        """The source may have gone out with any of the speaker's languages."""
        state = self._room.state
        tracks = (track for lang, track in state.tracks.items() if lang in (self._lang, *state.languages))
        return min((track.starts[0] - 1 for track in tracks if track.starts), default=self._room.history.published)

    async def _catch_up(self, after: int) -> None:
        while self._query.corrections and self._notices < self._room.edits.count:
            await self._amend(after, lambda notice: notice.number > self._notices)

    async def _amend(self, after: int, is_new: Callable[[Notice], bool]) -> None:
        """Send the new notices for segments that the viewer has. The others follow their segments."""
        if not self._query.corrections:
            return
        notices, self._notices = self._room.edits.latest(is_new), self._room.edits.count
        for notice in notices:
            lang = self._lang or self._room.state.languages[0]
            if notice.revision.lang == lang and self._began < notice.revision.seq <= after:
                await self._websocket.send(notice.frame, text=True)

    async def _show(self, entry: Entry) -> None:
        self._lang = self._lang or self._room.state.languages[0]
        is_own = entry.lang == self._lang
        if is_own and entry.starts:
            self._seeking = False
        if entry.source and self._query.source:
            await self._websocket.send(entry.source, text=True)
        if is_own and entry.news and not self._seeking:
            await self._websocket.send(entry.frame, text=True)
            if self._query.corrections and (notice := self._room.edits.notices.get(entry.seq)) and notice.revision.text:
                await self._websocket.send(notice.frame, text=True)


def _given_since(seq: int, notice: Notice) -> bool:
    return notice.after >= seq
