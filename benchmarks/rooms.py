"""How long after their speaker the viewers of many live rooms get a translation."""

import asyncio
import random
import socket
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack
from itertools import cycle
from urllib.parse import urlsplit

import msgspec
import numpy as np
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.bench import Bench, Lines, spoken, take
from benchmarks.crowd import WORDS_PER_SECOND
from benchmarks.programs import Server, serving
from benchmarks.report import Row, Table
from benchmarks.timing import now
from simul.errors import SimulError
from simul.server.address import allow_connections
from simul.server.messages import Close, Done, Ready, Text, Translation, encode

ROOMS, VIEWERS = 50, 40  # in each room
STALLED_EVERY = 10  # rooms
RAMP, DURATION, GRACE = 4, 30, 5  # seconds
LIMIT = 0.1  # seconds, at the 95th percentile
_decode = msgspec.json.Decoder(Ready | Translation | Done).decode

type Arrivals = dict[int, float]  # of the messages with stable text, by `seq`


def run(bench: Bench) -> Iterator[Table]:
    rooms, duration = bench.scaled(ROOMS), bench.scaled(DURATION) + RAMP
    if allow_connections(needed := rooms * (VIEWERS + 2)) < needed:
        raise SimulError(f"this needs {needed} open files; raise ulimit -Hn")
    with serving(rooms) as server:
        row = asyncio.run(_measure(server, bench.lines, rooms, duration))
    yield Table(
        "Viewers in live rooms",
        [row],
        f"Each speaker says {WORDS_PER_SECOND} words a second for {duration} seconds. A delay runs from when the "
        "speaker gets a message with stable text to when a viewer gets it, and is 0 if the viewer is first. "
        "The spread runs from when anyone first gets it, so it does not gain from a speaker who is served last. "
        f"The load holds if the spread is within {1000 * LIMIT:.0f} ms and nothing is missed. Stalled "
        "viewers never read. All clients are one process, which shares the server's cores.",
    )


class Room:
    def __init__(self, speaker: ClientConnection, viewers: list[ClientConnection], lines: Lines) -> None:
        self._speaker, self._viewers, self._lines = speaker, viewers, lines
        self._spoken: Arrivals = {}
        self._seen: list[Arrivals] = [{} for _ in viewers]

    async def run(self, first: float, last: float) -> None:
        async with asyncio.TaskGroup() as group:
            watching = [group.create_task(_note(*each)) for each in zip(self._viewers, self._seen, strict=True)]
            group.create_task(self._speak(first, last))
            await _note(self._speaker, self._spoken)
            await asyncio.sleep(GRACE)
            for task in watching:
                task.cancel()

    def delays(self) -> list[float]:
        return [max(0, moment - self._spoken[seq]) for seen in self._seen for seq, moment in seen.items()]

    def spreads(self) -> list[float]:
        first = {seq: min(seen.get(seq, moment) for seen in self._seen) for seq, moment in self._spoken.items()}
        return [moment - min(first[seq], self._spoken[seq]) for seen in self._seen for seq, moment in seen.items()]

    def missed(self) -> int:
        return sum(len(self._spoken) - len(seen) for seen in self._seen)

    async def _speak(self, first: float, last: float) -> None:
        for due, (word, end) in zip(np.arange(first, last, 1 / WORDS_PER_SECOND), spoken(self._lines), strict=False):
            await asyncio.sleep(due - time.perf_counter())
            await self._speaker.send(encode(Text(word, end=end)), text=True)
        await self._speaker.send(encode(Close()), text=True)


async def _note(websocket: ClientConnection, arrivals: Arrivals) -> None:
    while not isinstance(message := _decode(await websocket.recv(decode=False)), Done):
        if isinstance(message, Translation) and message.stable:
            arrivals[message.seq] = time.perf_counter()


async def _measure(server: Server, lines: Lines, count: int, duration: int) -> Row:
    supply, phases, rooms = cycle(lines), random.Random(0), []
    async with AsyncExitStack() as stack:
        for number in range(count):
            watch = f"{server.url.replace('translate', 'watch')}?room={number}"
            viewers = await asyncio.gather(*(_connect(stack, watch) for _ in range(VIEWERS)))
            if number % STALLED_EVERY == 0:
                (await _connect(stack, watch, sock=_narrow_socket(watch))).transport.pause_reading()
            speaker = await _connect(stack, f"{server.url}?room={number}&segments=client")
            rooms.append(Room(speaker, viewers, take(supply, round(duration * WORDS_PER_SECOND))))
        both, own = now(server.process), now()
        await asyncio.gather(*(room.run(own.wall + phases.uniform(0, RAMP), own.wall + duration) for room in rooms))
        both, own, megabytes = now(server.process).since(both), now().since(own), server.megabytes
    delays, missed = [delay for room in rooms for delay in room.delays()], sum(room.missed() for room in rooms)
    spread = float(np.percentile([spread for room in rooms for spread in room.spreads()], 95))
    return {
        "rooms": count,
        "viewers": count * VIEWERS,
        "stalled": len(range(0, count, STALLED_EVERY)),
        "delays": len(delays),
        "missed": missed,
        **{f"p{rank} ms": 1000 * float(np.percentile(delays, rank)) for rank in (50, 95, 99)},
        "spread p95 ms": 1000 * spread,
        "holds": "yes" if spread <= LIMIT and not missed else "no",
        "server cores": (both.cpu - own.cpu) / (both.wall - GRACE),
        "client cores": own.cpu / (own.wall - GRACE),
        "server MB": megabytes,
    }


async def _connect(stack: AsyncExitStack, url: str, sock: socket.socket | None = None) -> ClientConnection:
    websocket = await connect(url, sock=sock, proxy=None, compression=None, ping_interval=None)
    stack.callback(websocket.transport.abort)
    return websocket


def _narrow_socket(url: str) -> socket.socket:
    """One whose receiving window is soon full."""
    narrow, address = socket.socket(), urlsplit(url)
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
    narrow.connect((address.hostname, address.port))
    return narrow
