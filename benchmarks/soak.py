"""Half an hour of rooms on a bad network, with a server that is stopped and killed. No word may be lost or doubled."""

import asyncio
import json
import logging
import random
import signal
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack
from itertools import cycle
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import numpy as np
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.bench import Bench, Lines, spoken, take
from benchmarks.crowd import WORDS_PER_SECOND
from benchmarks.programs import Server, serving
from benchmarks.report import Row, Table
from simul import client
from simul.errors import SimulError
from simul.server.address import allow_connections
from simul.transcripts.words import split_words

ROOMS, VIEWERS = 50, 10  # in each room
DURATION, STRETCHES = 1800, 10
FAULTS_PER_SECOND = 2
LONGEST_STALL, LONGEST_SILENCE, SILENT = 60, 90, 0.01  # seconds, and the share of sentences before a silence
# As shares of the run. They are near its ends, so that one process lives long enough to show a leak.
RESTARTS = {0.02: signal.SIGTERM, 0.05: signal.SIGKILL, 0.93: signal.SIGKILL}
GRACE = 120


class Exposed(client._Client):
    """A client whose connection can be cut or stalled."""

    transport: asyncio.Transport | None = None

    async def _converse(self, websocket: ClientConnection) -> None:
        self.transport = websocket.transport
        await super()._converse(websocket)


class Speaker(Exposed, client.Speaker):
    pass


class Viewer(Exposed, client.Viewer):
    pass


class Room:
    def __init__(self, url: str, name: str, lines: Lines) -> None:
        self.url, self.name, self.lines = url, name, lines
        self.speaker = Speaker(url, room=name)
        self.viewers = [Viewer(url, name) for _ in range(VIEWERS)]
        self.texts: dict[Exposed, str] = dict.fromkeys([self.speaker, *self.viewers], "")
        self.said: list[str] = []
        self.said_at: list[float] = []
        self.answered_at: list[float] = []

    async def speak(self, end: float, chance: random.Random) -> None:
        await asyncio.sleep(chance.uniform(0, 4))
        for word, is_last in spoken(self.lines):
            if time.monotonic() > end:
                break
            self.speaker.send(word)
            self.said += split_words(word)
            self.said_at += [time.monotonic()] * len(split_words(word))
            silence = chance.uniform(0, LONGEST_SILENCE) if is_last and chance.random() < SILENT else 0
            await asyncio.sleep(1 / WORDS_PER_SECOND + min(silence, max(0, end - time.monotonic())))
        await self.speaker.close()

    async def listen(self, member: Exposed) -> None:
        async for message in member:
            self.texts[member] += message.stable
            if member is self.speaker:
                self.answered_at += [time.monotonic()] * (message.heard - len(self.answered_at))

    async def check(self) -> None:
        """Every viewer comes to have the speaker's text, and the server has stored just what was said."""
        while any(text != self.texts[self.speaker] for text in self.texts.values()):
            await asyncio.sleep(0.2)
        stored, text = list[str](), ""
        async with connect(f"{self.url}/v1/watch?room={self.name}&after=0&source=1", proxy=None) as websocket:
            while len(text) < len(self.texts[self.speaker]) or len(stored) < len(self.said):
                if (message := json.loads(await websocket.recv()))["type"] == "source":
                    stored += split_words(message["stable"])
                else:
                    text += message["stable"]
        if (stored, text, len(self.answered_at)) != (self.said, self.texts[self.speaker], len(self.said)):
            raise SimulError(f"{self.name} has lost or doubled words")


class Soak:
    def __init__(self, state: str, stack: ExitStack, duration: float) -> None:
        self._state, self._stack, self._duration = state, stack, duration
        self._chance = random.Random(0)
        self.server = self._start(0)
        self.megabytes: list[float] = []
        self.faults = 0

    async def run(self, lines: Lines) -> list[Row]:
        url, supply = f"ws://{urlsplit(self.server.url).netloc}", cycle(lines)
        words = round(self._duration * WORDS_PER_SECOND)
        rooms = [Room(url, f"room-{number}", take(supply, words)) for number in range(ROOMS)]
        members = [member for room in rooms for member in room.texts]
        async with AsyncExitStack() as stack, asyncio.TaskGroup() as group:
            for member in members:
                await stack.enter_async_context(member)
            start = time.monotonic()
            listening = [group.create_task(room.listen(member)) for room in rooms for member in room.texts]
            await asyncio.gather(
                *(room.speak(start + self._duration, self._chance) for room in rooms),
                self._disturb(members, start + self._duration),
                self._restart(start),
                self._weigh(start),
            )
            try:
                await asyncio.wait_for(asyncio.gather(*(room.check() for room in rooms)), GRACE)
            except TimeoutError:
                raise SimulError("some viewers, or the stored transcripts, differ from their speakers") from None
            for task in listening:
                task.cancel()
        said, answered = (np.concatenate([getattr(r, name) for r in rooms]) for name in ("said_at", "answered_at"))
        stretches = (said - start) * STRETCHES // self._duration
        return [
            {
                "minute": (number + 1) * self._duration / STRETCHES / 60,
                "words": len(waits := 1000 * (answered - said)[stretches == number]),
                "median wait, ms": float(np.median(waits)),
                "95th percentile": float(np.percentile(waits, 95)),
                "MB": megabytes,
            }
            for number, megabytes in enumerate(self.megabytes)
        ]

    def _start(self, port: int | None) -> Server:
        return self._stack.enter_context(serving(2 * ROOMS, f"--port={port}", f"--state={self._state}"))

    async def _disturb(self, members: list[Exposed], end: float) -> None:
        while time.monotonic() < end:
            await asyncio.sleep(self._chance.expovariate(FAULTS_PER_SECOND))
            if not (transport := (member := self._chance.choice(members)).transport):
                continue
            self.faults += 1
            if isinstance(member, Speaker) or self._chance.random() < 0.5:
                transport.abort()
            else:
                transport.pause_reading()
                asyncio.get_running_loop().call_later(self._chance.uniform(0, LONGEST_STALL), transport.resume_reading)

    async def _restart(self, start: float) -> None:
        for share, cause in RESTARTS.items():
            await asyncio.sleep(start + share * self._duration - time.monotonic())
            self.server.process.send_signal(cause)
            await asyncio.to_thread(self.server.process.wait)
            self.server = await asyncio.to_thread(self._start, urlsplit(self.server.url).port)

    async def _weigh(self, start: float) -> None:
        for number in range(1, STRETCHES + 1):
            await asyncio.sleep(start + number * self._duration / STRETCHES - time.monotonic())
            while not self.server.process.is_running():
                await asyncio.sleep(0.5)
            self.megabytes.append(self.server.megabytes)


def run(bench: Bench) -> Iterator[Table]:
    client.log.setLevel(logging.ERROR)  # it warns of each reconnection
    allow_connections(ROOMS * (VIEWERS + 2))
    with TemporaryDirectory() as state, ExitStack() as stack:
        soak = Soak(state, stack, bench.scaled(DURATION))
        rows = asyncio.run(soak.run(bench.lines))
    yield Table(
        f"A soak of {ROOMS} speakers and {ROOMS * VIEWERS} viewers",
        rows,
        f"{soak.faults} connections were cut or stalled, and the server was restarted {len(RESTARTS)} times. "
        "Every viewer ended with its speaker's text, and every word was stored once.",
    )
