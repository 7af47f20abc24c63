"""Where each websocket goes, and how it ends."""

import asyncio
import logging

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request

from simul.errors import SimulError
from simul.server import whisperlivekit
from simul.server.access import Access
from simul.server.connection import Connection, Last, send
from simul.server.messages import Error, Refusal
from simul.server.query import SpeakerQuery, ViewerQuery, parse_query
from simul.server.routes import TRANSLATE, WATCH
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
        self._viewers = 0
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
            query = self._authorized(request)
            if path != TRANSLATE:
                return await whisperlivekit.serve(websocket, self._venue, query)
            async with self._venue.speaking(query) as talk:
                return await Connection(websocket, talk).run(query)
        except Refusal as refusal:
            return refusal.error
        except SimulError as error:
            log.error("%s", error)
            return Error("internal", "the server could not read its state")

    def _authorized(self, request: Request) -> SpeakerQuery:
        query = parse_query(request, SpeakerQuery)
        if not self._access.may_speak(request.headers, query.token):
            raise Refusal("unauthorized", "speaking needs the server's token")
        return query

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
