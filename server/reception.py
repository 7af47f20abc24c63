"""Where each websocket goes, and how it ends."""

import asyncio
import logging
from functools import partial

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from simul.errors import SimulError
from simul.server import whisperlivekit
from simul.server.access import Access
from simul.server.connection import Connection, Last, send
from simul.server.messages import Error, Refusal
from simul.server.operating import operate
from simul.server.query import OperatorQuery, SpeakerQuery, ViewerQuery, parse_query
from simul.server.routes import EDIT, TRANSLATE, WATCH
from simul.server.venue import Venue
from simul.server.viewer import Viewer

CLOSE_CODES = {
    "full": CloseCode.TRY_AGAIN_LATER,
    "busy": CloseCode.TRY_AGAIN_LATER,
    "internal": CloseCode.INTERNAL_ERROR,
}
FAREWELL = 10.0  # seconds that a client gets to read the error that ends its connection
log = logging.getLogger(__name__)


class Reception:
    def __init__(self, venue: Venue, access: Access) -> None:
        self._venue, self._access = venue, access
        self._viewers = self._operators = 0
        venue.metrics.viewers.set_function(lambda: self._viewers)

    async def __call__(self, websocket: ServerConnection) -> None:
        try:
            # The last message follows the release of the place, so its reader can take that place at once.
            last = await self._serve(websocket)
            if isinstance(last, Error):
                async with asyncio.timeout(FAREWELL):
                    await send(websocket, last)
                    await websocket.close(CLOSE_CODES.get(last.code, CloseCode.POLICY_VIOLATION), last.code)
            elif last:
                await send(websocket, last)
        except TimeoutError:
            websocket.transport.abort()
        except ConnectionClosed:
            pass  # a client may leave at any time

    async def _serve(self, websocket: ServerConnection) -> Last:
        request = websocket.request
        assert request is not None
        path = request.path.partition("?")[0]
        try:
            if path == WATCH:
                return await self._watch(websocket, parse_query(request, ViewerQuery))
            if path == EDIT:
                return await self._operate(websocket, self._access.authorized(request, OperatorQuery))
            query = self._access.authorized(request, SpeakerQuery)
            if path != TRANSLATE:
                return await whisperlivekit.serve(websocket, self._venue, query)
            async with self._venue.speaking(query) as talk:
                edit = partial(self._venue.edit, talk.room, talk.state.pairs)
                return await Connection(websocket, talk, edit).run(query)
        except Refusal as refusal:
            return refusal.error
        except SimulError as error:
            log.error("%s", error)
            return Error("internal", "the server could not read its state")

    async def _operate(self, websocket: ServerConnection, query: OperatorQuery) -> Last:
        if self._operators >= self._venue.settings.max_speakers:
            raise Refusal("full", f"the server is at its limit of operators ({self._operators}); try later")
        self._operators += 1
        try:
            await operate(websocket, self._venue, query)
        finally:
            self._operators -= 1
        return None

    async def _watch(self, websocket: ServerConnection, query: ViewerQuery) -> Last:
        if self._viewers >= self._venue.settings.max_viewers:
            raise Refusal("full", f"the server is at its limit of viewers ({self._viewers}); try later")
        self._viewers += 1
        try:
            room = await self._venue.room(query.room)
            known = {pair.partition("-")[2] for pair in self._venue.translators} | set(room.state.tracks)
            if query.lang is not None and query.lang not in known:
                raise Refusal("bad_query", f"lang must be one of {', '.join(sorted(known))}, not {query.lang!r}")
            return await Viewer(websocket, room, query).run()
        finally:
            self._viewers -= 1
