import json
import random
import time

import pytest
from websockets.exceptions import ConnectionClosed

from simul.server.messages import MAX_FRAME
from simul.server.speaker import MAX_TENTATIVE
from tests.miniature import toy_sentences
from tests.server.harness import released, rows, running

TALK = " ".join(toy_sentences(4))


def test_a_whole_exchange(server):
    with server.speaker() as client:
        assert client.greeting == {"type": "ready", "stream": client.greeting["stream"], "received": 0}
        client.say("the")
        assert client.receive() == {
            "type": "translation",
            "seq": 1,
            "lang": "de",
            "segment": 0,
            "stable": "",
            "tentative": "",
            "end": False,
            "heard": 1,
        }
        client.say("dog sees the ship.")
        messages = client.finish()
        assert "".join(message["stable"] for message in messages) == "der Hund sieht das Schiff."
        assert (messages[-1]["end"], messages[-1]["heard"]) == (True, 5)
        with pytest.raises(ConnectionClosed):
            client.receive()
        assert client.websocket.close_code == 1000
        assert not client.websocket.protocol.extensions


@pytest.mark.parametrize("lockstep", [True, False])
@pytest.mark.parametrize(("lag", "segments"), [(1, "auto"), (3.5, "client")])
def test_each_text_gets_the_answer_that_python_gives(server, translator, lockstep, lag, segments):
    texts = [(word, False) for word in TALK.split()]
    texts[2:2] = [("", False), ("", True), ("", True), ("the king sees", True)]
    stream, expected, messages = translator.stream(lag, segments), [], []
    with server.speaker(f"lag={lag}&segments={segments}") as client:
        for stable, end in texts:
            updates = stream.send(stable, end=end)
            expected += updates
            client.say(stable, end=end)
            messages += [client.receive() for _ in updates if lockstep]
        expected += stream.close() if stream.is_open else []
        assert rows(messages + client.finish()) == rows(expected)


def test_a_pasted_text_gets_the_answer_that_python_gives(server, translator):
    text = " ".join(toy_sentences(50))
    with server.speaker() as client:
        client.say(text)
        assert rows(client.finish()) == rows(translator.stream().send(text))


@pytest.mark.parametrize("segments", ["auto", "client"])
@pytest.mark.parametrize("seed", range(6))
def test_any_cutting_and_resending_gives_the_same_text(server, translator, seed, segments):
    choose, stream = random.Random(seed), translator.stream(segments=segments)
    lines = [line.removesuffix(".") for line in toy_sentences(4, seed)]
    expected = [update for line in lines for update in stream.send(line, end=True)]
    words, sent = [], []
    with server.speaker(f"segments={segments}") as client:
        for line in lines:
            received = len(words)
            words += line.split()
            while received < len(words):
                at, received = choose.randint(0, received), choose.randint(received + 1, len(words))
                sent.append({"stable": " ".join(words[at:received]), "at": at, "end": received == len(words)})
                for text in sent[-1], *choose.choices(sent, k=choose.randrange(3)):
                    client.say(**text)
        assert released(client.finish()) == released(expected)


@pytest.mark.parametrize("tentative", [True, False])
def test_tentative_words_get_the_answer_that_python_gives(server, translator, tentative):
    words, stream = TALK.split(), translator.stream(tentative=tentative)
    texts = [("", " ".join(words[:count])) for count in range(1, 12)] + [(TALK, "")]
    with server.speaker(f"tentative={tentative:d}") as client:
        for stable, guess in texts:
            client.say(stable, tentative=guess)
        messages = client.finish()
    assert rows(messages) == rows([update for text in texts for update in stream.send(*text)] + stream.close())
    assert any(message["tentative"] for message in messages) == tentative


def test_only_the_start_of_a_long_tentative_text_is_taken(server):
    with server.speaker("room=long") as client, server.viewer("room=long&source=1") as viewer:
        client.say(tentative="123456 " * 100_000)
        assert viewer.receive()["tentative"].split() == ["123456"] * (MAX_TENTATIVE // 7)


def test_the_dial_turns_while_a_stream_runs(server, translator):
    stream = translator.stream(lag=1)
    expected = stream.send(TALK)
    stream.lag = 5
    with server.speaker("lag=1") as client:
        client.say(TALK)
        client.websocket.send('{"type": "lag", "lag": 5}')
        client.say(TALK)
        assert rows(client.finish()) == rows(expected + stream.send(TALK))


def test_several_pairs_share_one_seq(server, translator):
    with server.speaker("pair=en-de,en-fr") as client:
        client.say(TALK)
        messages = client.finish()
    german, french = ([m for m in messages if m["lang"] == lang] for lang in ("de", "fr"))
    assert [message["seq"] for message in messages] == list(range(1, len(messages) + 1))
    assert rows(german) == rows(translator.stream().send(TALK))
    assert [(m["segment"], m["end"]) for m in french] == [(number, True) for number in range(4)]


def test_a_refused_frame_changes_nothing(server, translator):
    malformed = [
        "",
        "{",
        "[]",
        "null",
        b'{"type": "close"}',
        '{"stable": "a"}',
        '{"type": "ready"}',
        json.dumps({"type": "x" * 5000}),
        '{"type": "text"}',
        '{"type": "lag", "lag": -1}',
        '{"type": "text", "stable": 5}',
        '{"type": "text", "stable": "a", "end": "yes"}',
        '{"type": "text", "stable": "a", "tentative": []}',
        '{"type": "text", "stable": "a", "at": -1}',
        '{"type": "text", "stable": "a", "at": 1.5}',
        '{"type": "text", "stable": "a", "at": true}',
        r'{"type": "text", "stable": "a \ud800 b"}',
        r'{"type": "text", "stable": "a", "tentative": "\udc00"}',
        '{"type": "text", "stable": "a", "deep": ' + "[" * 900_000,
    ]
    gaps = [json.dumps({"type": "text", "stable": "a", "end": True, "at": at}) for at in (3, 10**18)]
    stream = translator.stream()
    with server.speaker() as client:
        client.say("the dog")
        assert rows(client.until(heard=2)) == rows(stream.send("the dog"))
        for frame in malformed + gaps:
            client.websocket.send(frame)
            error = client.receive()
            assert (error["type"], error["code"]) == ("error", "gap" if frame in gaps else "bad_message")
            assert 0 < len(error["message"]) <= 200
        client.say("sees.", at=2, unknown="is ignored")
        assert rows(client.finish()) == rows(stream.send("sees."))


def test_a_frame_over_the_limit_closes_the_connection(server):
    with server.speaker() as client, pytest.raises(ConnectionClosed) as closed:
        client.say(" " * MAX_FRAME)
        client.receive()
    assert closed.value.rcvd is None or closed.value.rcvd.code == 1009  # a reset may overtake the close


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("pair=en-xx", "en-xx"),
        ("pair=", "en-de"),
        ("pair=en-de,de-en", "same source"),
        ("lag=-1", "lag"),
        ("lag=nan", "lag"),
        ("lag=inf", "lag"),
        ("lag=soon", "lag"),
        ("lag=1&lag=2", "twice"),
        ("segments=lines", "segments"),
        ("colour=red", "colour"),
        ("room=", "room"),
        ("room=a%0d%0ab", "room"),
        (f"room={'x' * 65}", "room"),
        ("after=3", "stream"),
        ("takeover=maybe", "takeover"),
        ("pair=%ff%ed%a0%80", "en-de"),
    ],
)
def test_a_bad_query_is_refused(server, query, cause):
    with server.speaker(query) as client:
        assert client.greeting["code"] == "bad_query"
        assert cause in client.greeting["message"]
        with pytest.raises(ConnectionClosed):
            client.receive()
        assert client.websocket.close_code == 1008


def test_a_pause_ends_a_segment_unless_the_client_does_that(translator):
    with (
        running({"en-de": translator}, pause=0.05) as server,
        server.speaker("segments=client") as manual,
        server.speaker() as automatic,
    ):
        manual.say("the dog sees")
        manual.until(heard=3)
        for segment in range(2):
            automatic.say("the dog sees")
            assert automatic.until(end=True)[-1]["segment"] == segment
        assert automatic.finish() == []
        manual.say()
        assert rows([manual.receive()]) == [(0, "", "", False, 3)]


def test_only_a_change_puts_off_the_pause(translator):
    def ends(tentative):
        time.sleep(0.05)
        client.say(tentative=tentative)
        return client.receive()["end"]

    with running({"en-de": translator}, pause=1.5) as server, server.speaker() as client:
        client.say("the dog")
        client.until(heard=2)
        assert not any(ends(f"sees {number}") for number in range(40))
        assert any(ends("sees") for _ in range(400))
