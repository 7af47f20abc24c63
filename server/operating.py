"""An operator's websocket, which edits a room's glossaries and corrections and leaves its speaker alone."""

import asyncio
from collections.abc import Collection

import msgspec
from websockets.asyncio.server import ServerConnection

from simul.server.connection import send
from simul.server.messages import Edit, Refusal, decode
from simul.server.query import OperatorQuery
from simul.server.venue import Venue

_decoder: msgspec.json.Decoder[Edit] = msgspec.json.Decoder(Edit)


async def operate(websocket: ServerConnection, venue: Venue, query: OperatorQuery) -> None:
    """Answer each message in turn, until the operator leaves."""
    asked = None if query.pair is None else query.pairs(venue.translators)
    room = await venue.room(query.room)
    async for frame in websocket:
        try:
            pairs = asked or _pairs_from(room.state.source, venue.translators)
            await send(websocket, await venue.edit(room, pairs, decode(frame, _decoder)))
        except Refusal as refusal:
            await send(websocket, refusal.error)
        await asyncio.sleep(0)  # nothing above has to wait, so a flood would hold the loop


def _pairs_from(source: str, served: Collection[str]) -> dict[str, str]:
    """By target language. Until someone has spoken, the source is the first served pair's."""
    prefix = f"{source or next(iter(served)).partition('-')[0]}-"
    return {pair.removeprefix(prefix): pair for pair in served if pair.startswith(prefix)}
