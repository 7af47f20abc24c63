import json
import socket

import pytest
from websockets.exceptions import ConnectionClosed

from simul.api import Translator
from simul.server.room import RECENT
from tests.miniature import toy_sentences
from tests.server.harness import eventually, released, running, text_of, watched

TALK = " ".join(toy_sentences(4))
NUMBER = "7" * 100_000  # copied through without the model


def speak(server, query, text):
    with server.speaker(query) as speaker:
        speaker.say(text)
        return speaker.finish()


def test_viewers_get_the_speakers_messages_in_their_language(server):
    with server.viewer("room=a") as first, server.viewer("room=a&lang=fr") as french:
        assert server.get("/v1/room?room=a")[0] == 404
        with server.speaker("room=a&pair=en-de,en-fr") as speaker:
            speaker.say(TALK)
            assert json.loads(server.get("/v1/room?room=a")[1]) == {
                "source": "en",
                "languages": ["de", "fr"],
                "live": True,
            }
            messages = speaker.finish()
        for viewer, lang in (first, "de"), (french, "fr"):
            assert viewer.until(segment=3, end=True) == [message for message in messages if message["lang"] == lang]
    assert not json.loads(server.get("/v1/room?room=a")[1])["live"]


def test_a_language_is_translated_once_however_many_watch(tiny_engine):
    steps = []
    with running({"en-de": Translator(watched(tiny_engine, steps.append), "wait-k", 2)}) as server:
        speak(server, "room=empty", "the dog sees the ship.")
        alone = len(steps)
        with server.viewer("room=full") as first, server.viewer("room=full") as second:
            speak(server, "room=full", "the dog sees the ship.")
            assert first.until(end=True) == second.until(end=True)
    assert len(steps) == 2 * alone


def test_a_viewer_may_ask_for_the_source(server):
    with server.viewer("room=source&lang=fr&source=1") as viewer:
        with server.speaker("room=source&pair=en-de,en-fr") as speaker:
            speaker.say("the", tentative="dog")
            assert viewer.receive() == {"type": "source", "at": 0, "stable": "the", "tentative": "dog"}
            speaker.say("the dog 東京.", at=0)
            speaker.finish()
        speak(server, "room=source&pair=en-fr", "the king")
        sources = [message for message in viewer.until(segment=1, end=True) if message["type"] == "source"]
    assert [(each["at"], each["stable"], each["tentative"]) for each in sources] == [
        (1, "dog東京.", ""),
        (5, "the king", ""),
    ]


def test_a_late_viewer_gets_the_recent_segments(server):
    messages = speak(server, "room=late", "the dog sees the ship. " * (RECENT + 5))
    with server.viewer("room=late") as viewer:
        assert viewer.until(seq=messages[-1]["seq"]) == [message for message in messages if message["segment"] >= 5]


def test_a_late_viewer_gets_the_source_that_went_out_with_another_language(server):
    speak(server, "room=both&pair=en-de,en-fr", "the dog sees.")
    with server.viewer("room=both&lang=fr&source=1") as viewer:
        assert viewer.receive() == {"type": "source", "at": 0, "stable": "the dog sees.", "tentative": ""}


def test_what_the_history_has_lost_is_said_and_it_goes_on_from_a_segments_start(translator):
    with running({"en-de": translator}, history=3000) as server:
        with server.speaker("room=a") as speaker:
            speaker.say("the dog sees the ship. " * 8)
            messages = speaker.finish()
        with server.viewer("room=a") as late, server.viewer("room=a&after=2") as back:
            assert back.receive()["code"] == "gap"
            seen = late.until(seq=len(messages))
            assert seen == back.until(seq=len(messages))
        assert seen[0]["segment"] > 0
        assert seen == [message for message in messages if message["segment"] >= seen[0]["segment"]]
        with server.speaker(f"stream={speaker.greeting['stream']}&after=2") as resumed:
            assert resumed.receive()["code"] == "gap"


def test_a_viewer_from_before_a_restart_is_told_and_starts_again(server):
    messages = speak(server, "room=anew", "the dog sees.")
    with server.viewer("room=anew&after=900") as viewer:
        assert viewer.receive()["code"] == "gap"
        assert viewer.until(end=True) == messages


def test_a_second_speaker_is_refused_unless_it_takes_over(server):
    with server.viewer("room=one") as viewer, server.speaker("room=one") as first:
        first.say("the dog sees")
        first.until(heard=3)
        with server.speaker("room=one") as second:
            assert second.greeting["code"] == "room_taken"
        messages = speak(server, "room=one&takeover=1", "the king sees.")
        assert first.until(type="error")[-1]["code"] == "replaced"
        seen = viewer.until(segment=1, end=True)
        with server.speaker(f"stream={first.greeting['stream']}") as back:
            *rest, last = back.until(type="error")
    assert released(seen) == released(rest) + released(messages) and last["code"] == "replaced"
    assert text_of(seen).removesuffix(text_of(messages)).startswith("der Hund sieht")
    assert text_of(messages) == " der Fürst sieht."


def test_a_room_whose_speaker_has_dropped_may_be_taken(server):
    with server.speaker("room=left") as first:
        first.say("the dog sees.")
        first.until(end=True)
        first.drop()
    assert eventually(lambda: not json.loads(server.get("/v1/room?room=left")[1])["live"])
    assert speak(server, "room=left", "the king sees.")[0]["segment"] == 1


def test_a_stream_that_fails_leaves_no_open_segment(tiny_engine):
    def before_step(segments):
        assert all("poison" not in segment.words for segment in segments)

    with running({"en-de": Translator(watched(tiny_engine, before_step), "wait-k", 2)}) as server:
        with server.speaker("room=a") as doomed:
            doomed.say("the dog sees")
            doomed.until(heard=3)
            doomed.say("poison")
            assert doomed.until(type="error")[-1]["code"] == "internal"
        assert {message["segment"] for message in speak(server, "room=a", "the king sees.")} == {1}


def test_a_viewer_cannot_speak(server):
    with server.viewer("room=quiet") as viewer:
        viewer.say("the dog sees.")
        assert viewer.receive()["code"] == "unauthorized"
        with pytest.raises(ConnectionClosed):
            viewer.receive()
    with server.viewer("room=quiet") as viewer, pytest.raises(ConnectionClosed):
        viewer.say(NUMBER)
        viewer.receive()
    assert server.get("/v1/room?room=quiet")[0] == 404


@pytest.mark.parametrize("query", ["", "room=%0a", "room=a&lang=xx", "room=a&after=-1", f"room=a&after={10**30}"])
def test_a_viewers_bad_query_is_refused(server, query):
    with server.viewer(query) as viewer:
        assert viewer.receive()["code"] == "bad_query"


def test_viewers_have_their_own_limit(translator):
    with running({"en-de": translator}, max_speakers=1, max_viewers=1) as server, server.viewer("room=a"):
        assert eventually(lambda: server.metric("simul_viewers") == 1)
        with server.viewer("room=b") as refused:
            assert refused.receive()["code"] == "full"
        assert speak(server, "room=c", "the dog sees.")


def test_a_stalled_viewer_delays_no_one_and_is_told_what_it_missed(translator):
    with running({"en-de": translator}) as server, socket.socket() as narrow:
        narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        narrow.connect(("127.0.0.1", int(server.authority.partition(":")[2])))
        with (
            server.viewer("room=a", sock=narrow, max_queue=1) as stalled,
            server.viewer("room=a") as viewer,
            server.speaker("room=a") as speaker,
        ):
            for _ in range(120):
                speaker.say(NUMBER, end=True)
                assert speaker.until(end=True)[-1] == viewer.until(end=True)[-1]
            seen = stalled.until(segment=119, end=True)
    assert "gap" in [message.get("code") for message in seen] and len(seen) < 110
