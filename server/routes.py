"""The answers to plain HTTP requests."""

import asyncio
import logging
from http import HTTPStatus

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from websockets.asyncio.server import ServerConnection
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from simul.errors import SimulError
from simul.server import pages
from simul.server.access import Access
from simul.server.edits import corrected
from simul.server.messages import Refusal, encode
from simul.server.query import ExportQuery, RoomQuery, TranscriptQuery, parse_query
from simul.server.transcript import download_headers, write_transcript
from simul.server.venue import Venue

TRANSLATE, WATCH, EDIT = "/v1/translate", "/v1/watch", "/v1/edit"
FOREIGN = "This Origin or Host is not the server's own. Behind a proxy or a domain name, give it --public-url."
log = logging.getLogger(__name__)


class Routes:
    def __init__(self, venue: Venue, access: Access, authority: str) -> None:
        self._venue, self._access, self._authority = venue, access, authority
        self._downloading = asyncio.Lock()  # one at a time, so that a hall full of viewers cannot take all the cores

    async def __call__(self, _: ServerConnection, request: Request) -> Response | None:
        """None lets the websocket's handshake go on."""
        if self._access.is_foreign(request.headers):
            return _text(HTTPStatus.FORBIDDEN, FOREIGN)
        if request.path.startswith(f"{self._access.prefix}/"):  # a proxy may or may not have taken it off
            request.path = request.path.removeprefix(self._access.prefix)
        path = request.path.partition("?")[0]
        if path in (TRANSLATE, WATCH, EDIT) or (path == "/" and "Sec-WebSocket-Key" in request.headers):
            return None
        try:
            return await self._answer(path, request) or _text(HTTPStatus.NOT_FOUND, "Not found.")
        except Refusal as refusal:
            status = HTTPStatus.FORBIDDEN if refusal.error.code == "unauthorized" else HTTPStatus.BAD_REQUEST
            return _text(status, refusal.error.message)
        except SimulError as error:
            log.error("%s", error)
            return _text(HTTPStatus.INTERNAL_SERVER_ERROR, "The server could not read its state.")

    async def _answer(self, path: str, request: Request) -> Response | None:
        match path:
            case "/health":
                return _text(HTTPStatus.OK, "ok")
            case "/metrics":
                return _response(generate_latest(self._venue.metrics.registry), {"Content-Type": CONTENT_TYPE_LATEST})
            case "/v1/info":
                return self._info()
            case "/v1/room":
                return await self._room(parse_query(request, RoomQuery))
            case "/v1/transcript":
                return await self._transcript(parse_query(request, TranscriptQuery))
            case "/v1/corrections":
                return await self._corrections(self._access.authorized(request, ExportQuery))
        base_url = self._access.public_url or f"http://{request.headers.get('Host', self._authority)}"
        return pages.respond(request, base_url)

    def _info(self) -> Response:
        translators = self._venue.translators
        return _json(
            pairs=list(translators),
            lag=next(iter(translators.values())).lag,
            token_required=self._access.token is not None,
            public_url=self._access.public_url,
            transcripts=self._venue.store is not None,
        )

    async def _room(self, query: RoomQuery) -> Response | None:
        room = await self._venue.room(query.room)
        if not room.state.languages:
            return None
        return _json(source=room.state.source, languages=room.state.languages, live=self._venue.is_live(room))

    async def _transcript(self, query: TranscriptQuery) -> Response | None:
        if not (store := self._venue.store):
            return _text(HTTPStatus.NOT_FOUND, "This server keeps no transcripts; that needs --state.")
        room = await self._venue.room(query.room)
        if (lang := query.lang or next(iter(room.state.languages), "")) not in room.state.tracks:
            return None
        async with self._downloading:
            frames = await store.read(lambda database: database.frames(query.room, lang))
            texts = await store.read(lambda database: database.finals(query.room, lang))
            texts |= {each.segment: each.text for each in room.edits.revisions if each.lang == lang and each.text}
            body = await asyncio.to_thread(write_transcript, frames, texts, query.format)
        return _response(body, download_headers(query.room, lang, query.format))

    async def _corrections(self, query: ExportQuery) -> Response | None:
        room = await self._venue.room(query.room)
        if not room.state.languages:
            return None
        pair = query.pair or f"{room.state.source}-{room.state.languages[0]}"
        if not (pairs := corrected(room.edits.revisions, pair).values()):
            return _text(HTTPStatus.NOT_FOUND, "This room has no corrections for that pair.")
        body = "".join(f"{texts[query.side == 'reference']}\n" for texts in pairs).encode()
        return _response(body, download_headers(query.room, f"{pair}.{query.side}", "text"))


def _response(body: bytes, headers: dict[str, str], status: HTTPStatus = HTTPStatus.OK) -> Response:
    common = {
        "Connection": "close",
        "Content-Length": str(len(body)),
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(status.value, status.phrase, Headers(common | headers), body)


def _text(status: HTTPStatus, line: str) -> Response:
    return _response(f"{line}\n".encode(), {"Content-Type": "text/plain; charset=utf-8"}, status)


def _json(**fields: object) -> Response:
    return _response(encode(fields), {"Content-Type": "application/json"})
