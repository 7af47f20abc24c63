"""A server on a thread of its own, and a client that speaks the protocol."""

import asyncio
import copy
import http.client
import json
import math
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext

from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from simul.server.address import authority, listen
from simul.server.app import serving
from simul.server.settings import Settings
from simul.server.store import Store

TIMEOUT = 60  # reached only by a test that fails
# A restored sentence is encoded afresh. These are easy enough for the miniature model that this changes no word.
EASY = [
    "the dog often sees the ship.",
    "the king finds the door.",
    "the woman never hears the horse.",
    "the fish likes the clock.",
    "the horse today paints the bed.",
]


class Client:
    def __init__(self, websocket, greeted=True):
        self.websocket = websocket
        self.greeting = self.receive() if greeted else None

    def receive(self):
        frame = self.websocket.recv(TIMEOUT)
        assert isinstance(frame, str)
        return json.loads(frame)

    def say(self, stable="", **fields):
        self.websocket.send(json.dumps({"type": "text", "stable": stable, **fields}))

    def edit(self, type, lang="de", **fields):
        """Its answer, whatever translations come first."""
        self.websocket.send(json.dumps({"type": type, "lang": lang, **fields}))
        while (answer := self.receive())["type"] == "translation":
            pass
        return answer

    def until(self, **fields):
        """The messages up to the first with these fields."""
        messages = [self.receive()]
        while not fields.items() <= messages[-1].items():
            messages.append(self.receive())
        return messages

    def drop(self):
        """As a network does, with no closing handshake."""
        self.websocket.close_socket()

    def finish(self):
        self.websocket.send('{"type": "close"}')
        return self.until(type="done")[:-1]


class Address:
    def __init__(self, authority):
        self.authority = authority
        self.url = f"ws://{authority}/v1/translate"

    @contextmanager
    def speaker(self, query="", **options):
        with connect(f"{self.url}?{query}", proxy=None, max_queue=None, **options) as websocket:
            yield Client(websocket)

    @contextmanager
    def viewer(self, query, max_queue=None, **options):
        with connect(
            f"ws://{self.authority}/v1/watch?{query}", proxy=None, max_queue=max_queue, **options
        ) as websocket:
            yield Client(websocket, greeted=False)

    @contextmanager
    def operator(self, query):
        with connect(f"ws://{self.authority}/v1/edit?{query}", proxy=None) as websocket:
            yield Client(websocket, greeted=False)

    def get(self, path, **headers):
        connection = http.client.HTTPConnection(self.authority, timeout=TIMEOUT)
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def metric(self, name):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return next(sample.value for family in families for sample in family.samples if sample.name == name)


@contextmanager
def running(translators, state=None, port=0, **settings):
    """It never pauses or hurries unless asked to, so that a slow machine changes no result."""
    settings = Settings(**{"pause": 1e6, "patience": math.inf} | settings)
    started, stop = Future(), threading.Event()

    async def serve():
        with listen("127.0.0.1", port) as listener, Store.open(state) if state else nullcontext() as store:
            async with serving(translators, listener, settings, store):
                started.set_result(Address(authority(listener)))
                await asyncio.to_thread(stop.wait)

    thread = threading.Thread(target=asyncio.run, args=[serve()], daemon=True)
    thread.start()
    try:
        yield started.result(TIMEOUT)
    finally:
        stop.set()
        thread.join(TIMEOUT)
        assert not thread.is_alive()


def watched(engine, before_step):
    """The engine, calling `before_step(segments)` at each step."""

    def step(segments, policy):
        before_step(segments)
        engine.step(segments, policy)

    copied = copy.copy(engine)
    copied.step = step
    return copied


def eventually(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def rows(messages):
    """Translations or updates, in a form that can be compared."""
    names = "segment", "stable", "tentative", "end", "heard"
    return [tuple(m[name] if isinstance(m, dict) else getattr(m, name) for name in names) for m in messages]


def text_of(messages, lang="de"):
    return "".join(message["stable"] for message in messages if message.get("lang") == lang)


def released(messages):
    return [(segment, stable, end, heard) for segment, stable, _, end, heard in rows(messages) if stable or end]
