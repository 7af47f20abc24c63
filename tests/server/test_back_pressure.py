import asyncio
import json
import threading
import time

from websockets.asyncio.client import connect

from simul.api import Translator
from tests.server.harness import TIMEOUT, eventually, running, watched

# A number is copied through without the model, so a few frames fill the socket's buffers.
NUMBER = "7" * 100_000 + "."
FRAME = json.dumps({"type": "text", "stable": NUMBER, "end": True})
FAR_TOO_MANY = 2000


async def flood(websocket):
    """Send without reading until the server stops taking frames, and return how many were sent."""
    for count in range(1, FAR_TOO_MANY):
        try:
            await asyncio.wait_for(websocket.send(FRAME), 1)
        except TimeoutError:
            return count  # the frame is in the client's buffer, and goes out later
    raise AssertionError("the server reads without limit")


def translate_a_sentence(server):
    with server.speaker() as client:
        client.say("the dog sees.")
        return "".join(message["stable"] for message in client.finish())


def test_a_client_that_does_not_read_is_held_back_and_loses_nothing(translator):
    async def speak(server):
        async with connect(server.url, proxy=None, ping_interval=None, max_queue=1) as websocket:
            count = await flood(websocket)
            assert await asyncio.to_thread(translate_a_sentence, server) == "der Hund sieht."
            closing = asyncio.create_task(websocket.send('{"type": "close"}'))
            messages = [json.loads(frame) async for frame in websocket]
            await closing
        assert [message["type"] for message in messages] == ["ready", *["translation"] * count, "done"]
        assert all(message["stable"].strip() == NUMBER for message in messages[1:-1])

    with running({"en-de": translator}, ping_interval=0.05) as server:
        asyncio.run(speak(server))


def test_a_client_that_drops_while_held_back_is_released(translator):
    async def speak(server):
        websocket = await connect(server.url, proxy=None, max_queue=1)
        await flood(websocket)
        assert server.metric("simul_streams") == 1
        websocket.transport.abort()
        await websocket.wait_closed()

    with running({"en-de": translator}) as server:
        asyncio.run(speak(server))
        assert eventually(lambda: server.metric("simul_streams") == 0)


def test_a_client_that_does_not_read_cannot_hold_up_the_shutdown(translator):
    async def speak():
        with running({"en-de": translator}) as server:
            websocket = await connect(server.url, proxy=None, max_queue=1)
            await flood(websocket)
        await asyncio.wait_for(websocket.wait_closed(), TIMEOUT)
        return websocket.close_code

    assert asyncio.run(speak()) == 1006


def test_pings_behind_a_pasted_book_are_answered(tiny_engine):
    gate = threading.Event()
    held = Translator(watched(tiny_engine, lambda _: gate.wait(TIMEOUT)), "wait-k", 2)
    with running({"en-de": held}) as server, server.speaker() as client:
        for _ in range(5000):
            client.say("the dog sees the ship. " * 6)
        answered = client.websocket.ping().wait(TIMEOUT / 2)
        gate.set()
    assert answered


def test_silence_never_disconnects(translator):
    with running({"en-de": translator}, pause=0.01, ping_interval=0.01) as server, server.speaker() as client:
        time.sleep(0.3)
        client.say("the dog sees.")
        assert client.finish()[-1]["heard"] == 3
