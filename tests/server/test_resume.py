"""Connections that are cut, resent and reordered give the text of an unbroken run."""

import json
import random
import time
from contextlib import ExitStack, suppress
from itertools import takewhile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets import ConnectionClosedOK

from simul.api import Translator
from simul.server.messages import Text
from simul.server.speaker import Speaker
from tests.miniature import toy_sentences
from tests.server.harness import EASY, eventually, released, running

LANGUAGES = "de", "fr"


@pytest.fixture(scope="module")
def translators(tiny_engine, translator):
    return {"en-de": translator, "en-fr": Translator(tiny_engine, "wait-k", 4)}


def recognised(choose, lines, always_end):
    """Texts as a recogniser gives them: tentative words that grow and are revised, and stable ones far behind."""
    texts, words = [], []
    for line in lines:
        at = len(words)
        words += line.removesuffix("" if line in EASY else choose.choice([".", ""])).split()
        for spoken in range(at + 1, len(words) + 1):
            is_last = spoken == len(words)
            stable = spoken if is_last else choose.choice([at, at, at, choose.randint(at, spoken)])
            tentative = words[stable:spoken]
            if tentative and choose.random() < 0.2:
                tentative[-1] = "ship"
            end = is_last and (always_end or choose.random() < 0.7)
            texts.append({"stable": " ".join(words[at:stable]), "tentative": " ".join(tentative), "end": end, "at": at})
            at = stable
    return texts


def by_segment(rows):
    """Each segment's text, and how often it ends."""
    segments = {}
    for segment, stable, end, _ in rows:
        text, ends = segments.get(segment, ("", 0))
        segments[segment] = text + stable, ends + end
    return segments


def unbroken(translator, texts, segments):
    stream = translator.stream(segments=segments)
    updates = [u for text in texts for u in stream.send(text["stable"], text["tentative"], end=text["end"])]
    return by_segment(released(updates + stream.close()))


def reach(text):
    return text["at"] + len(text["stable"].split())


def send(client, **message):
    """If an earlier connection's `close` has arrived, the server sends what remains and hangs up."""
    with suppress(ConnectionClosedOK):
        client.websocket.send(json.dumps(message))


class FlakySpeaker:
    def __init__(self, choose, texts, query):
        self.choose, self.texts, self.query = choose, texts, query
        self.messages, self.stream, self.sent = [], None, 0

    def connect(self, server, stack):
        resume = f"&stream={self.stream}&after={len(self.messages)}" if self.stream else ""
        client = stack.enter_context(server.speaker(self.query + resume))
        self.stream, received = client.greeting["stream"], client.greeting["received"]
        assert received >= max((message["heard"] for message in self.messages), default=0)
        # It cannot tell which of the texts that reach no further have arrived, so it sends those again.
        first = next(number for number, text in enumerate(self.texts) if reach(text) >= received)
        self.sent = self.choose.randint(max(first - 3, 0), first)
        return client

    def talk(self, client, count):
        """Send some texts, and read only some of the answers."""
        texts = self.texts[self.sent : self.sent + count]
        for text in texts:
            behind = [old for old in self.texts if reach(old) < reach(text)]
            for each in text, *self.choose.choices([text, *behind], k=self.choose.choice([0, 0, 1, 2])):
                send(client, type="text", **each)
        self.sent += len(texts)
        answers = (client.receive() for _ in range(self.choose.randint(0, len(texts))))
        self.messages += takewhile(lambda answer: answer["type"] != "done", answers)
        if self.sent == len(self.texts) and self.choose.random() < 0.7:
            send(client, type="close")

    def finish(self, client):
        for text in self.texts[self.sent :]:
            send(client, type="text", **text)
        send(client, type="close")
        self.messages += client.until(type="done")[:-1]


class FlakyViewer:
    def __init__(self, choose, room, lang):
        self.choose, self.room, self.lang, self.messages = choose, room, lang, []

    def watch(self, server, known, to_the_end=False):
        """Read up to one of the messages that are known to exist, and drop."""
        after = self.messages[-1]["seq"] if self.messages else 0
        ahead = [m["seq"] for m in known if m["lang"] == self.lang and m["seq"] > after and (m["stable"] or m["end"])]
        with server.viewer(f"room={self.room}&lang={self.lang}&after={after}") as viewer:
            if ahead:
                self.messages += viewer.until(seq=ahead[-1] if to_the_end else self.choose.choice(ahead))
            viewer.drop()


def check_a_broken_run(translators, seed, lines, server, interrupt):
    """`interrupt(server)` is called between connections, and gives the server to go on with."""
    choose, segments = random.Random(seed), ["auto", "client"][seed % 2]
    texts = recognised(choose, lines, always_end=segments == "client")
    speaker = FlakySpeaker(choose, texts, f"room={seed}&pair=en-de,en-fr&segments={segments}")
    viewers = [FlakyViewer(choose, seed, lang) for lang in LANGUAGES]
    with ExitStack() as stack:
        for _ in range(choose.randint(4, 9)):
            client = speaker.connect(server, stack)
            speaker.talk(client, choose.randint(1, 12))
            if choose.random() < 0.6:  # or else its frames race with the next connection's
                client.drop()
            choose.choice(viewers).watch(server, speaker.messages)
            server = interrupt(server)
        speaker.finish(speaker.connect(server, stack))
    assert [message["seq"] for message in speaker.messages] == list(range(1, len(speaker.messages) + 1))
    for viewer in viewers:
        viewer.watch(server, speaker.messages, to_the_end=True)
        own = released(message for message in speaker.messages if message["lang"] == viewer.lang)
        assert released(viewer.messages) == own
        assert by_segment(own) == unbroken(translators[f"en-{viewer.lang}"], texts, segments)


@pytest.fixture(scope="module")
def two_languages(translators):
    with running(translators) as server:
        yield server


@pytest.mark.parametrize("seed", range(8))
def test_drops_lose_and_double_nothing(translators, two_languages, seed):
    check_a_broken_run(translators, seed, toy_sentences(3, seed), two_languages, lambda server: server)


@pytest.mark.parametrize("seed", range(20, 23))
def test_restarts_lose_and_double_nothing(translators, tmp_path, seed):
    def restart(_=None):
        stack.close()
        return stack.enter_context(running(translators, state=tmp_path, history=1000))

    with ExitStack() as stack:
        check_a_broken_run(translators, seed, EASY, restart(), restart)


@given(st.randoms(use_true_random=True), st.integers(1, 5))
def test_texts_that_are_sent_again_after_a_drop_change_nothing(choose, drops):
    def heard(speaker, texts):
        return [portion for text in texts for portion in speaker.hear(Text(**text)) if not portion.resent]

    texts, speaker, portions, first = recognised(choose, toy_sentences(3), always_end=False), Speaker(), [], 0
    for last in [*sorted(choose.choices(range(len(texts)), k=drops)), len(texts)]:
        portions += heard(speaker, texts[first:last])
        first = choose.randint(0, last)
        speaker.reconnect()
    assert portions == heard(Speaker(), texts)


def test_resuming_replaces_the_old_connection_even_on_a_full_server(translator):
    with running({"en-de": translator}, max_speakers=1) as server, server.speaker() as old:
        old.say("東京 dog")
        seq = old.until(heard=3)[-1]["seq"]
        with server.speaker(f"stream={old.greeting['stream']}&after={seq}") as new:
            assert new.greeting == old.greeting | {"received": 3}
            assert old.until(type="error")[-1]["code"] == "replaced"
            new.say("京 dog sees.", at=1)
            assert new.finish()[-1]["heard"] == 4


def test_a_lost_done_is_sent_again(server):
    with server.speaker() as first:
        first.say("the dog sees")
        messages = first.finish()
    with server.speaker(f"stream={first.greeting['stream']}&after=1") as second:
        assert second.until(type="done")[:-1] == messages[1:]
    with server.speaker(f"stream={first.greeting['stream']}&after=99") as third:
        assert third.greeting["code"] == "bad_query"


def test_a_drop_is_not_a_pause_but_does_not_stop_one(server, translator):
    with server.speaker() as first:
        first.say("the dog")
        first.until(heard=2)
        first.drop()
    time.sleep(0.1)
    with server.speaker(f"stream={first.greeting['stream']}") as second:
        second.say("sees.")
        assert {message["segment"] for message in second.finish()} == {0}

    with running({"en-de": translator}, pause=0.2) as hasty, hasty.viewer("room=a") as viewer:
        with hasty.speaker("room=a") as speaker:
            speaker.say("the dog")
        assert viewer.until(end=True)[-1]["heard"] == 2


def test_a_stream_that_waits_too_long_is_ended_and_forgotten(translator):
    with running({"en-de": translator}, resume_within=0.05) as server, server.viewer("room=a") as viewer:
        with server.speaker("room=a") as speaker:
            speaker.say("the dog")
        assert viewer.until(end=True)[-1]["heard"] == 2
        with server.speaker(f"stream={speaker.greeting['stream']}") as late:
            assert late.greeting["code"] == "unknown_stream"


def test_waiting_streams_are_bounded_and_take_no_speakers_place(translator):
    def leave(finish):
        with server.speaker() as client:
            client.finish() if finish else client.drop()
        assert eventually(lambda: server.metric("simul_streams") == 0)
        return client.greeting["stream"]

    def resume(stream):
        with server.speaker(f"stream={stream}") as client:
            return client.greeting.get("code", "ready")

    with running({"en-de": translator}, max_speakers=1, max_waiting=2) as server:
        oldest, second, finished, newest = map(leave, [False, False, True, False])
        assert server.metric("simul_waiting_streams") == 2
        assert [resume(oldest), resume(finished), resume(second)] == ["unknown_stream", "unknown_stream", "ready"]
        assert eventually(lambda: resume(newest) == "ready")
