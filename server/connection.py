"""A speaker's websocket: frames to its talk, and the room's history back."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

import msgspec
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from simul.decoding.engine import check_lag
from simul.errors import SimulError
from simul.server.backlog import Backlog
from simul.server.history import GAP
from simul.server.messages import Close, Done, Edit, Error, Lag, Message, Refusal, Text, decode, encode
from simul.server.query import SpeakerQuery
from simul.server.talk import Talk
from simul.server.venue import REPLACED

# Bytes of frames held unparsed. A book fits, so the pings that its sender puts behind it are answered.
READ_AHEAD = 4 * 2**20
LINGER = 1.0  # seconds in which the frames of a client that has left are still heard
_decoder: msgspec.json.Decoder[Text | Lag | Close | Edit] = msgspec.json.Decoder(Text | Lag | Close | Edit)

type Last = Done | Error | None  # the message that ends a connection, or None if the client has left


async def send(websocket: ServerConnection, message: msgspec.Struct) -> None:
    await websocket.send(encode(message), text=True)


async def first_of[T](*jobs: Coroutine[Any, Any, T]) -> T:
    """The result of the job that ends first. The others are cancelled."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in done).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def dismissal(talk: Talk) -> Error:
    await talk.until(lambda: talk.must_leave)
    return REPLACED


class Connection:
    def __init__(self, websocket: ServerConnection, talk: Talk, edit: Callable[[Edit], Awaitable[Message]]) -> None:
        self._websocket, self._talk, self._edit = websocket, talk, edit
        self._frames: asyncio.Queue[str | bytes] = asyncio.Queue()
        self._read_ahead = Backlog(READ_AHEAD)

    async def run(self, query: SpeakerQuery) -> Last:
        """Serve the talk, and return its last message, unsent."""
        await send(self._websocket, await self._talk.ready())
        after = max(query.after or 0, self._talk.state.after)
        return await first_of(
            self._answer(after), dismissal(self._talk), self._receive(), self._listen(query.lag), self._linger()
        )

    async def _receive(self) -> None:
        with suppress(ConnectionClosed):
            async for frame in self._websocket:
                await self._read_ahead.add(sys.getsizeof(frame))
                self._frames.put_nowait(frame)
        await self._frames.join()

    async def _linger(self) -> None:
        """Let go of a client that has left while back-pressure holds the other jobs."""
        await self._websocket.wait_closed()
        await asyncio.sleep(LINGER)

    async def _listen(self, lag: float | None) -> None:
        if lag is not None:
            await self._talk.set_lag(lag)
        while True:
            frame = await self._frames.get()
            self._read_ahead.remove(sys.getsizeof(frame))
            try:
                answer = await self._obey(decode(frame, _decoder))
            except Refusal as refusal:
                answer = refusal.error
            if answer:
                with suppress(ConnectionClosed):
                    await send(self._websocket, answer)
            self._frames.task_done()
            if not self._frames.empty():
                await asyncio.sleep(0)  # nothing above has to wait, so a flood would hold the loop

    async def _obey(self, message: Text | Lag | Close | Edit) -> Message | None:
        match message:
            case Text():
                await self._talk.hear(message)
            case Close():
                self._talk.close(Done())
            case Lag(lag):
                try:
                    await self._talk.set_lag(check_lag(lag))
                except SimulError as error:
                    raise Refusal("bad_message", str(error)) from None
            case _:
                return await self._edit(message)
        return None

    async def _answer(self, after: int) -> Last:
        talk = self._talk
        try:
            while not talk.over or after < talk.state.last:
                for entry in await talk.room.history.read(after):
                    if entry.seq > after + 1:
                        await send(self._websocket, GAP)
                    if (after := entry.seq) > talk.state.last:
                        break  # the next speaker's
                    await self._websocket.send(entry.frame, text=True)
                talk.deliver(min(after, talk.state.last))
        except ConnectionClosed:
            await self._linger()
            return None
        return talk.state.outcome
