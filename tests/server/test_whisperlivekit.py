import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from websockets.sync.client import connect

from tests.server.harness import TIMEOUT, Client, running, text_of

PYTHON = os.environ.get("WHISPERLIVEKIT_PYTHON")
WORDS = ["the", "dog", "sees", "the", "ship."]


@contextmanager
def connected(server, query="", **fields):
    init = {"type": "init", "protocol_version": 1, "source_lang": "en", "target_lang": "de", "overrides": {}}
    with connect(f"ws://{server.authority}?{query}", proxy=None) as websocket:
        websocket.send(json.dumps(init | fields))
        yield Client(websocket)


def update(client, words, utterance=0, final=False, **fields):
    timed = [[word, 10.0 * number, None] for number, word in enumerate(words)]
    message = {"type": "update", "seq": len(words), "utterance_id": utterance, "words": timed, "is_final": final}
    client.websocket.send(json.dumps(message | fields))
    return client.receive()


def test_each_update_gets_the_utterances_translation_so_far(server):
    with connected(server, "room=wlk") as client, server.viewer("room=wlk") as viewer:
        assert client.greeting.items() >= {"type": "init_ok", "protocol_version": 1, "direction": "en-de"}.items()
        for utterance in range(2):
            tail, committed = {"words": [["king", None, None]]}, []
            for count in 0, 1, 1, 3, 4, 5:
                answer = update(client, WORDS[:count], utterance, final=count == 5, tail=tail)
                assert (answer["seq"], answer["utterance_id"], answer["final"]) == (count, utterance, count == 5)
                assert "".join(committed[-1:]) + answer["committed_delta"] == answer["committed_text"]
                committed.append(answer["committed_text"])
            assert committed[-1] == "der Hund sieht das Schiff." and "Hund" in committed[-2]
        assert text_of(viewer.until(segment=1, end=True)) == f"{committed[-1]} {committed[-1]}"


@pytest.mark.parametrize("shown", ["der Hund", "ein Köter"])
def test_what_was_shown_before_a_reconnect_is_never_contradicted(server, shown):
    with connected(server, accepted_target_prefix=shown) as client:
        assert update(client, WORDS[:1])["committed_text"] == shown
        last = update(client, WORDS, final=True)
        assert (last["committed_text"], last["committed_delta"]) == (f"{shown} sieht das Schiff.", " sieht das Schiff.")


def test_a_bad_update_is_dropped_and_an_abandoned_utterance_is_ended(server):
    with connected(server, source_lang="auto") as client:
        assert update(client, [5])["code"] == "processing_failed"
        update(client, ["the", "king"])
        assert update(client, ["the", "dog", "sees", "."], 1, final=True)["committed_text"] == "der Hund sieht."


def test_a_long_utterance_is_not_held_by_back_pressure(server):
    with connected(server) as client:
        assert update(client, ["7" * 500] * 200, final=True)["committed_text"].count("7") == 100_000


def test_refusals(server, translator):
    with connected(server, protocol_version=2) as old, connected(server, target_lang="it") as other:
        assert old.greeting["code"] == "bad_protocol"
        assert (other.greeting["type"], other.greeting["code"]) == ("error", "unsupported_direction")
        assert other.greeting["supported"] == ["en-de", "en-fr", "de-en"]
    with (
        running({"en-de": translator}, max_speakers=1, token="t") as small,
        connected(small, "token=t") as first,
        connected(small, "token=t") as second,
        connect(f"ws://{small.authority}", proxy=None) as stranger,
    ):
        assert (first.greeting["type"], second.greeting["code"]) == ("init_ok", "busy")
        assert Client(stranger).greeting["code"] == "unauthorized"


@pytest.mark.skipif(not PYTHON, reason="WHISPERLIVEKIT_PYTHON does not name a Python that has whisperlivekit")
def test_whisperlivekits_own_client(server):
    script, text = Path(__file__).with_name("whisperlivekit_client.py"), "the dog sees the ship. the king sees."
    command = [PYTHON, "-P", script, f"ws://{server.authority}", text, "4"]
    result = json.loads(subprocess.check_output(command, timeout=TIMEOUT, env=os.environ | {"no_proxy": "*"}))
    assert result["lines"] == ["der Hund sieht das Schiff.", "der Fürst sieht."]
    assert result["partials"][3].startswith("der Hund")
