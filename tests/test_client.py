import asyncio
import secrets
import socket
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simul import SimulError, client
from simul.api import Translator
from simul.client import Refused, Speaker, Viewer
from tests.miniature import toy_sentences
from tests.server.harness import TIMEOUT, running

SENTENCES = toy_sentences(4)
HANDSHAKE = b"\r\n\r\n"


@pytest.fixture(scope="module", autouse=True)
def no_waiting():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "retry_delays", lambda: repeat(0.01))
        patch.setenv("no_proxy", "*")
        yield


@pytest.fixture(scope="module")
def translators(tiny_engine):
    return {"en-de": Translator(tiny_engine, "wait-k", 2), "en-fr": Translator(tiny_engine, "batch", 2)}


@pytest.fixture(scope="module")
def url(translators):
    with running(translators) as address:
        yield f"http://{address.authority}"


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, TIMEOUT))


def text_of(translations, lang="de"):
    """With a line for each segment."""
    return "".join(each.stable + "\n" * each.end for each in translations if each.lang == lang)


def unbroken(translator, sentences, segments="auto"):
    stream = translator.stream(segments=segments)
    updates = [update for sentence in sentences for update in stream.send(sentence, end=segments == "client")]
    return "".join(update.stable + "\n" * update.end for update in updates + stream.close())


async def take_segments(translations, count):
    taken = []
    while sum(each.end for each in taken) < count:
        taken.append(await anext(translations))
    return taken


@asynccontextmanager
async def bad_network(url, cuts):
    """Each connection is cut after its number of bytes up or down, even within a frame. Later ones hold."""
    cuts, port = iter(cuts), int(url.rpartition(":")[2])

    async def carry(reader, writer, limit):
        with suppress(OSError):
            while limit and (data := await reader.read(limit)):
                writer.write(data)
                limit -= len(data)
        writer.close()

    async def relay(from_client, to_client):
        up, down = next(cuts, (2**30, 2**30))
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        to_server.write(await from_client.readuntil(HANDSHAKE))
        to_client.write(await from_server.readuntil(HANDSHAKE))
        await asyncio.gather(carry(from_client, to_server, up), carry(from_server, to_client, down))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        yield f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        server.abort_clients()


CUTS = st.lists(st.tuples(st.integers(1, 300), st.integers(1, 400)), min_size=2, max_size=8)


@settings(max_examples=8)
@given(CUTS, CUTS, st.sampled_from(["auto", "client"]), st.booleans())
def test_cut_connections_lose_and_double_nothing(url, translators, speaker_cuts, viewer_cuts, segments, paced):
    room = secrets.token_hex()
    speaker_cuts = [(speaker_cuts[0][0], 100 + speaker_cuts[0][1]), *speaker_cuts[1:]]  # the first must get `ready`

    async def talk():
        async with (
            bad_network(url, speaker_cuts) as speakers,
            bad_network(url, viewer_cuts) as viewers,
            Viewer(viewers, room, "fr") as viewer,
        ):
            async with Speaker(speakers, pair="en-de,en-fr", room=room, segments=segments) as speaker:
                for sentence in SENTENCES:
                    for word in sentence.split():
                        speaker.send(tentative=word[:2])
                        speaker.send(word)
                        await asyncio.sleep(0.002 * paced)
                    speaker.send(end=segments == "client")
            return [each async for each in speaker], await take_segments(viewer, len(SENTENCES))

    spoken, viewed = run(talk())
    assert [each.seq for each in spoken] == list(range(1, len(spoken) + 1))
    assert text_of(spoken) == unbroken(translators["en-de"], SENTENCES, segments)
    assert text_of(viewed, "fr") == text_of(spoken, "fr") == unbroken(translators["en-fr"], SENTENCES, segments)


def test_words_wait_while_the_server_restarts(translators, tmp_path):
    first, *rest = SENTENCES

    async def talk():
        async with AsyncExitStack() as clients:
            with running(translators, tmp_path) as address:
                url = f"http://{address.authority}"
                viewer = await clients.enter_async_context(Viewer(url, "hall"))
                speaker = await clients.enter_async_context(Speaker(url, room="hall"))
                speaker.send(first)
                spoken = await take_segments(speaker, 1)
            speaker.send(" ".join(rest))
            with running(translators, tmp_path, int(url.rpartition(":")[2])):
                await speaker.close()
                return spoken + [each async for each in speaker], await take_segments(viewer, len(SENTENCES))

    spoken, viewed = run(talk())
    assert text_of(spoken) == text_of(viewed) == unbroken(translators["en-de"], SENTENCES)


def test_long_text_is_split_and_unsendable_text_changes_nothing(url, translators, monkeypatch):
    monkeypatch.setattr(client, "WORDS_IN_A_FRAME", 3)

    async def talk():
        async with Speaker(url, segments="client", tentative=False) as speaker:
            for bad in "a b c d \ud800", "a b c " + "d" * 2**20:
                with pytest.raises(SimulError):
                    speaker.send(bad)
            speaker.send(SENTENCES[0], end=True)
        with pytest.raises(SimulError, match="closed"):
            speaker.send("more")
        return [each async for each in speaker]

    assert text_of(run(talk())) == unbroken(translators["en-de"], SENTENCES[:1], "client")


def test_a_taken_room_is_refused_and_a_replaced_speaker_stays_away(url):
    async def talk():
        with pytest.raises(Refused, match="replaced"):
            async with Speaker(url, room="stage") as first:
                with pytest.raises(Refused, match="room_taken"):
                    await Speaker(url, room="stage").__aenter__()
                async with Speaker(url, room="stage", takeover=True):
                    await take_segments(first, 1)

    run(talk())


def test_the_token_is_sent(translators):
    async def talk(url, token):
        async with Speaker(url, token=token) as speaker:
            speaker.send("7", end=True)
        return text_of([each async for each in speaker])

    with running(translators, token="open-sesame-open-sesame") as address:
        assert run(talk(f"http://{address.authority}", "open-sesame-open-sesame")) == "7\n"
        with pytest.raises(Refused) as refusal:
            run(talk(f"http://{address.authority}", "wrong"))
    assert refusal.value.code == "unauthorized"


def test_mistakes_show_at_once(url):
    async def watch(url, lang=None):
        async with Viewer(url, "hall", lang) as viewer:
            await anext(viewer)

    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(SimulError, match="cannot connect"):
            run(watch(f"http://127.0.0.1:{unused.getsockname()[1]}"))
    with pytest.raises(Refused, match="lang must be"):
        run(watch(url, "xx"))
    with pytest.raises(SimulError, match="the URL must be"):
        run(watch("localhost:8765"))
    with pytest.raises(SimulError, match="async with"):
        run(Speaker(url).close())


def test_importing_it_loads_no_model_code():
    check = "import sys, simul.client; sys.exit(bool({'numpy', 'torch', 'simul.decoding'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", check], check=True)
