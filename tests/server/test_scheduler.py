import threading
import weakref
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed

from simul.api import Translator
from simul.server.scheduler import WIDTH
from tests.miniature import toy_sentences
from tests.server.harness import TIMEOUT, eventually, rows, running, watched

BOOK = "the king sees. " * 50_000


@pytest.fixture
def serve_watched(tiny_engine):
    def serve(before_step, policy="wait-k", **settings):
        return running({"en-de": Translator(watched(tiny_engine, before_step), policy, 2)}, **settings)

    return serve


@pytest.mark.parametrize("policy", ["wait-k", "confidence"])
def test_speakers_share_a_batch_and_keep_their_own_answers(serve_watched, tiny_engine, policy):
    gate, sizes, sentences = threading.Event(), [], toy_sentences(5)

    def before_step(segments):
        gate.wait(TIMEOUT)
        sizes.append(len(segments))

    with serve_watched(before_step, policy) as server, ExitStack() as stack:
        clients = [stack.enter_context(server.speaker()) for _ in sentences]
        for client, sentence in zip(clients, sentences, strict=True):
            client.say(sentence)
        # The loop answers while the worker is held up.
        assert eventually(lambda: server.metric("simul_words_total") == len(" ".join(sentences).split()))
        gate.set()
        for client, sentence in zip(clients, sentences, strict=True):
            assert rows(client.finish()) == rows(Translator(tiny_engine, policy, 2).stream().send(sentence))
    assert max(sizes) == len(sentences)


def test_a_book_gets_one_segment_a_round_beside_a_speaker(serve_watched):
    rounds = []
    with (
        serve_watched(lambda segments: rounds.append([segment.lag for segment in segments])) as server,
        server.speaker("lag=1") as paster,
        server.speaker("lag=2") as speaker,
    ):
        paster.say(BOOK)
        paster.receive()
        speaker.say("the dog sees the ship.")
        assert speaker.finish()[-1]["heard"] == 5
    assert max(map(len, rounds)) == WIDTH
    assert {tuple(sorted(lags)) for lags in rounds if 2 in lags} == {(1, 2)}


def test_a_server_that_is_behind_reads_several_words_at_once(serve_watched):
    entered, gate, strides = threading.Event(), threading.Event(), []

    def before_step(segments):
        entered.set()
        gate.wait(TIMEOUT)
        strides.extend(segment.stride for segment in segments)

    with serve_watched(before_step, patience=0.05) as server, server.speaker() as client:
        client.say("the")
        entered.wait(TIMEOUT)
        for word in "dog", "often", "sees":
            client.say(word)
        assert eventually(lambda: server.metric("simul_words_total") == 4)
        threading.Timer(0.5, gate.set).start()
        client.until(heard=4)
        assert server.metric("simul_late_words_total") >= 3
    assert max(strides) == 4


def test_a_failure_ends_only_its_own_stream_and_logs_no_speech(serve_watched, caplog):
    def before_step(segments):
        for segment in segments:
            if segment.words[0] == "poison":
                raise KeyError(segment.words[0])

    caplog.set_level("DEBUG", "simul")
    with serve_watched(before_step) as server, server.speaker() as healthy, server.speaker() as doomed:
        healthy.say("the king sees. " * 200)
        doomed.say("poison")
        assert doomed.receive()["code"] == "internal"
        with pytest.raises(ConnectionClosed):
            doomed.receive()
        assert doomed.websocket.close_code == 1011
        assert "".join(message["stable"] for message in healthy.finish()).count("der Fürst sieht.") == 200
        assert server.metric("simul_failures_total") == 1
    assert "KeyError" in caplog.text
    assert "poison" not in caplog.text and "king" not in caplog.text


@pytest.mark.parametrize("text", [BOOK, "the dog"], ids=["busy", "idle"])
def test_a_dropped_client_is_released(serve_watched, text):
    alive = weakref.WeakSet()
    with serve_watched(alive.update, resume_within=0.01) as server:
        with server.speaker() as client:
            client.say(text)
            client.receive()
            assert alive
            client.websocket.close_socket()
        assert eventually(lambda: not alive and server.metric("simul_streams") == 0)
        assert server.metric("simul_words_total") < len(BOOK.split()) / 2


def test_a_full_server_refuses_until_a_place_is_free(translator):
    with running({"en-de": translator}, max_speakers=1) as server, server.speaker() as first:
        with server.speaker() as second:
            assert second.greeting["code"] == "full"
            with pytest.raises(ConnectionClosed):
                second.receive()
            assert second.websocket.close_code == 1013
        first.finish()
        with server.speaker() as third:
            assert third.greeting["type"] == "ready"
        assert server.metric("simul_refused_total") == 1
