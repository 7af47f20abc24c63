import threading

from simul.api import Translator
from simul.search.searcher import Searcher
from tests.server.harness import EASY, TIMEOUT, eventually, running, text_of, watched

LIVE = ["der Hund oft sieht das Schiff.", "der Fürst findet die Tür."]


def shouting(engine):
    """The real final pass, in capitals so that it can be told from the live text."""
    searcher = Searcher(engine)
    return lambda lines: map(str.upper, searcher.translate(lines))


def speak(server, room="hall"):
    with server.speaker(f"room={room}") as speaker:
        speaker.say(" ".join(EASY[:2]))
        return text_of(speaker.finish())


def transcript(server, room="hall"):
    return server.get(f"/v1/transcript?room={room}")[1].splitlines()


def test_the_transcript_gets_final_text_and_viewers_keep_the_live_one(translator, tmp_path):
    with running({"en-de": translator}, state=tmp_path, final=shouting) as server:
        assert speak(server) == " ".join(LIVE)
        assert eventually(lambda: transcript(server) == [line.upper() for line in LIVE])
        with server.viewer("room=hall&lang=de") as viewer:
            assert text_of(viewer.until(segment=1, end=True)) == " ".join(LIVE)


def test_earlier_segments_are_made_up_with_the_rooms_edits(translator, tmp_path):
    with running({"en-de": translator}, state=tmp_path) as server:
        speak(server)
        with server.operator("room=hall") as operator:
            operator.edit("correct", segment=0, text="der Hund mag.")
            operator.edit("glossary", text="king\tKaiser")
    with running({"en-de": translator}, state=tmp_path, final=shouting) as server:
        assert eventually(lambda: "KAISER" in transcript(server)[1])
        assert transcript(server)[0] == "der Hund mag."


def test_a_failure_leaves_the_live_text(translator, tmp_path):
    def picky(engine):
        return lambda lines: ({EASY[1]: "FINAL"}[line] for line in lines)

    with running({"en-de": translator}, state=tmp_path, final=picky) as server:
        speak(server)
        assert eventually(lambda: transcript(server) == [LIVE[0], "FINAL"])


def test_it_waits_while_a_live_stream_has_work(tiny_engine, tmp_path):
    hold, stepping, release, begun, done = (threading.Event() for _ in range(5))

    def before_step(segments):
        if hold.is_set():
            stepping.set()
            release.wait(TIMEOUT)

    def late(engine):
        def translate(lines):
            begun.set()
            stepping.wait(TIMEOUT)
            texts = list(shouting(engine)(lines))
            done.set()
            return iter(texts)

        return translate

    with running(
        {"en-de": Translator(watched(tiny_engine, before_step), "wait-k", 2)}, state=tmp_path, final=late
    ) as server:
        speak(server)
        assert begun.wait(TIMEOUT)
        hold.set()
        with server.speaker("room=other") as speaker:
            speaker.say("the dog sees")
            assert stepping.wait(TIMEOUT)
            overtook = done.wait(0.5)
            release.set()
            assert not overtook
            assert done.wait(TIMEOUT)
