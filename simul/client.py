"""An asyncio client of `simul serve`. It reconnects by itself, and no word is lost or doubled."""

import asyncio
import logging
from collections import deque
from contextlib import suppress
from functools import partial
from math import inf
from typing import NamedTuple, Self
from urllib.parse import urlencode, urlsplit

import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.client import backoff, process_exception
from websockets.exceptions import ConnectionClosed, WebSocketException

from simul.errors import SimulError
from simul.server.messages import MAX_FRAME, Close, Done, Error, Ready, Text, Translation, encode
from simul.transcripts.words import join_words, split_words

__all__ = ["Refused", "Speaker", "Translation", "Viewer"]

WORDS_IN_A_FRAME = 500
PASSING = ("full", "gap")  # errors after which the stream can go on, on this connection or a later one
SCHEMES = {"http": "ws", "https": "wss", "ws": "ws", "wss": "wss"}
# Captions cannot wait as long as websockets does by default, to notice a drop or to come back.
_connect = partial(connect, ping_interval=5, ping_timeout=10, close_timeout=2)
retry_delays = partial(backoff, initial_delay=0.5, min_delay=0.5, max_delay=10)

log = logging.getLogger(__name__)
_decode = msgspec.json.Decoder(Ready | Translation | Done | Error).decode


class Refused(SimulError):
    """The server sent an `error` that trying again would not cure."""

    def __init__(self, error: Error) -> None:
        super().__init__(f"{error.code}: {error.message}")
        self.code = error.code


class _Client:
    """One connection after another, each going on from the last translation."""

    def __init__(self, url: str, path: str, query: dict[str, object], token: str | None = None) -> None:
        parts = urlsplit(url)
        if parts.scheme not in SCHEMES or parts.query or parts.fragment:
            raise SimulError("the URL must be the server's own, such as http://localhost:8765")
        self._url = f"{SCHEMES[parts.scheme]}://{parts.netloc}{parts.path.rstrip('/')}{path}"
        self._query = query
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._translations: asyncio.Queue[Translation] = asyncio.Queue()
        self._delays = retry_delays()
        self._connected, self._finished = asyncio.Event(), asyncio.Event()  # both stay set
        self._task: asyncio.Task[None] | None = None

    async def __aenter__(self) -> Self:
        """Connect. Only this first attempt may fail, so that a wrong URL or token shows at once."""
        self._task = asyncio.create_task(self._stay_connected())
        self._task.add_done_callback(self._finish)
        try:
            await self._connected.wait()
        except asyncio.CancelledError:
            self._task.cancel()
            raise
        self._raise_failure()
        return self

    async def __aexit__(self, *error: object) -> None:
        if self._task:
            self._task.cancel()
            await self._finished.wait()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Translation:
        self._check_started()
        try:
            return await self._translations.get()
        except asyncio.QueueShutDown:
            self._raise_failure()
            raise StopAsyncIteration from None

    def _check_started(self) -> None:
        if not self._task:
            raise SimulError(f"use the {type(self).__name__} in `async with`, which connects it")

    def _finish(self, _: object) -> None:
        self._translations.shutdown()
        self._connected.set()
        self._finished.set()

    def _raise_failure(self) -> None:
        if self._task and self._task.done() and not self._task.cancelled():
            self._task.result()

    async def _stay_connected(self) -> None:
        while True:
            query = urlencode({name: value for name, value in self._query.items() if value is not None})
            try:
                async with _connect(f"{self._url}?{query}", additional_headers=self._headers) as websocket:
                    return await self._converse(websocket)
            except (OSError, WebSocketException) as error:
                passing = isinstance(error, ConnectionClosed) or process_exception(error) is None
                if not (passing and self._connected.is_set()):
                    raise SimulError(f"cannot connect to {self._url}: {error}") from None
                log.warning("reconnecting to %s: %s", self._url, error)
            await asyncio.sleep(next(self._delays))

    async def _converse(self, websocket: ClientConnection) -> None:
        raise NotImplementedError

    async def _receive(self, websocket: ClientConnection) -> Ready | Translation | Done:
        """The next message. A translation also goes to whoever iterates."""
        while isinstance(message := _decode(await websocket.recv()), Error):
            if message.code not in PASSING or not self._connected.is_set():
                raise Refused(message)
            log.warning("%s", message.message)
        self._delays = retry_delays()
        if isinstance(message, Translation):
            self._query["after"] = message.seq
            self._translations.put_nowait(message)
        return message


class Viewer(_Client):
    """Yields a room's translations into `lang`, the recent ones first. It stays when a speaker leaves."""

    def __init__(self, url: str, room: str, lang: str | None = None) -> None:
        super().__init__(url, "/v1/watch", {"room": room, "lang": lang})

    async def _converse(self, websocket: ClientConnection) -> None:
        self._connected.set()
        while True:
            await self._receive(websocket)


class _Frame(NamedTuple):
    json: bytes
    reach: float  # how many words the server has once it has had this frame
    end: bool


class Speaker(_Client):
    """Sends speech, and yields its translations. `query` is the protocol's: pair, lag, room, segments and so on."""

    def __init__(self, url: str, *, token: str | None = None, **query: str | float | bool | None) -> None:
        flags = {name: int(value) for name, value in query.items() if isinstance(value, bool)}
        super().__init__(url, "/v1/translate", {**query, **flags}, token)
        self._languages = len(set(str(query.get("pair")).split(",")))
        self._heard: dict[str, int] = {}
        self._words = 0
        self._closed = False
        self._sent: deque[_Frame] = deque()  # until they are translated: a restarted server may want them again
        self._unsent: deque[_Frame] = deque()
        self._has_unsent = asyncio.Event()

    def send(self, stable: str = "", tentative: str = "", *, end: bool = False) -> None:
        """Append whole words, and replace the tentative ones. It never waits: the words are kept until they can go."""
        self._raise_failure()
        if self._closed:
            raise SimulError("the speaker is closed")
        words, frames = split_words(stable), []
        for start in range(0, len(words) or 1, WORDS_IN_A_FRAME):
            some, at = words[start : start + WORDS_IN_A_FRAME], self._words + start
            is_last = start + len(some) == len(words)
            text = Text(join_words(some), tentative if is_last else "", end and is_last, at)
            frames.append(_Frame(_encode_text(text), at + len(some), text.end))
        self._words += len(words)
        self._unsent += frames
        self._has_unsent.set()

    async def close(self) -> None:
        """End the stream, and wait until all is translated. Iteration ends after the last translation."""
        self._check_started()
        if not self._closed:
            self._closed = True
            self._unsent.append(_Frame(encode(Close()), inf, True))
            self._has_unsent.set()
        await self._finished.wait()
        self._raise_failure()

    async def __aexit__(self, *error: object) -> None:
        try:
            if error[0] is None:
                await self.close()
        finally:
            self._closed = True
            await super().__aexit__(*error)

    async def _converse(self, websocket: ClientConnection) -> None:
        writer = None
        try:
            while not isinstance(message := await self._receive(websocket), Done):
                if isinstance(message, Ready):
                    self._resume(message)
                    writer = asyncio.create_task(self._write(websocket))
                else:
                    self._forget(message)
        finally:
            if writer:
                writer.cancel()

    def _resume(self, ready: Ready) -> None:
        if not self._connected.is_set():
            self._query |= {"stream": ready.stream, "after": 0, "takeover": None}
            self._connected.set()
        # Of the frames with no new words, the latest has the tentative ones. The server ignores a repeated `end`.
        is_latest = True
        while self._sent and self._sent[-1].reach >= ready.received:
            frame = self._sent.pop()
            if is_latest or frame.end:
                self._unsent.appendleft(frame)
            is_latest = frame.reach > ready.received
        self._has_unsent.set()

    def _forget(self, translation: Translation) -> None:
        self._heard[translation.lang] = translation.heard
        if len(self._heard) == self._languages:
            while self._sent and self._sent[0].reach < min(self._heard.values()):
                self._sent.popleft()

    async def _write(self, websocket: ClientConnection) -> None:
        with suppress(ConnectionClosed):  # the reader gets it too, after what is left to read
            while await self._has_unsent.wait():
                while self._unsent:
                    self._sent.append(self._unsent.popleft())
                    await websocket.send(self._sent[-1].json, text=True)
                self._has_unsent.clear()


def _encode_text(text: Text) -> bytes:
    """A frame that the server refused would be sent again for ever."""
    try:
        frame = encode(text)
    except UnicodeEncodeError:
        raise SimulError("the text is not valid Unicode") from None
    if len(frame) > MAX_FRAME:
        raise SimulError(f"the tentative text or a word is too long for a frame of {MAX_FRAME} bytes")
    return frame
