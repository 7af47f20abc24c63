"""A room's glossaries and corrections."""

import copy
import json
import threading

import pytest

from simul.api import Translator
from simul.guidance.glossary import Glossary
from simul.guidance.guide import Guide
from simul.server import editor, edits
from simul.server.database import Database
from tests.server.harness import TIMEOUT, eventually, running, text_of
from tests.server.test_state import query

DOG, HUND, FIXED = "the dog sees the ship.", "der Hund sieht das Schiff.", "das Schiff sieht der <b>Hund</b> ☂."
KING, FURST = "the king finds the door.", "der Fürst findet die Tür."
ACCEPTED = {"type": "accepted", "lang": "de"}


def translate(speaker, sentence):
    speaker.say(sentence)
    return text_of(speaker.until(end=True)).strip()


def correction(segment, text):
    return {"type": "correction", "lang": "de", "segment": segment, "text": text}


def corrections_until(viewer, **fields):
    return [message for message in viewer.until(**fields) if message["type"] != "translation"]


def test_a_correction_holds_for_its_room_until_it_is_removed(server):
    with server.speaker("room=fixed") as speaker, server.speaker("room=beside") as other:
        assert translate(speaker, DOG) == HUND
        assert speaker.edit("correct", segment=0, text=f" {FIXED}\n") == ACCEPTED
        assert [translate(speaker, DOG), translate(other, DOG)] == [FIXED, HUND]
        assert speaker.edit("list")["corrections"] == [{"segment": 0, "source": DOG, "text": FIXED}]
        assert speaker.edit("remove", segment=0) == ACCEPTED
        assert (translate(speaker, DOG), speaker.edit("list")["corrections"]) == (HUND, [])


def test_a_stream_with_no_room_edits_for_itself_and_leaves_nothing(translator, tmp_path):
    with running({"en-de": translator}, state=tmp_path, resume_within=0.01) as server:
        with server.speaker() as speaker, server.speaker() as other:
            translate(speaker, DOG)
            speaker.edit("correct", segment=0, text=FIXED)
            speaker.edit("glossary", text="king\tKaiser")
            assert translate(speaker, DOG) == FIXED and "Kaiser" in translate(speaker, KING)
            assert [translate(other, DOG), translate(other, KING)] == [HUND, FURST]
        assert eventually(lambda: not query(tmp_path, "SELECT * FROM talks"))
    assert not query(tmp_path, "SELECT room FROM glossaries UNION SELECT room FROM corrections")


def test_a_rooms_terms_go_on_top_of_the_servers(tiny_engine):
    engine = copy.copy(tiny_engine)
    engine.guide = Guide(Glossary([("king", "Kaiser"), ("door", "Pforte")]))
    with running({"en-de": Translator(engine, "wait-k", 2)}) as server:
        with server.operator("room=hall") as operator:
            assert operator.edit("glossary", text="\ufeffGerman;English\r\nZar;KING\r\n") == ACCEPTED
        with server.speaker("room=hall") as speaker:
            both = translate(speaker, KING)
            assert speaker.edit("list")["terms"] == [["KING", "Zar"]]
            assert speaker.edit("glossary", terms=[]) == ACCEPTED
            cleared = translate(speaker, KING)
    assert [term in both for term in ("Zar", "Pforte", "Kaiser")] == [True, True, False]
    assert [term in cleared for term in ("Zar", "Pforte", "Kaiser")] == [False, True, True]


def test_a_refused_edit_names_its_cause_and_changes_nothing(server):
    refused = [
        ("glossary", {"text": "king,Zar\n\nKing,Kaiser"}, "lines 1 and 3"),
        ("glossary", {"text": "English,French\nking,roi"}, "en-fr"),
        ("glossary", {"terms": [[f"term{n}", ""] for n in range(20_001)]}, "20,000"),
        ("glossary", {}, "terms or text"),
        ("glossary", {"terms": [], "lang": "fr"}, "lang must be"),
        ("correct", {"segment": 1, "text": FIXED}, "not finished"),
        ("correct", {"segment": 2**70, "text": FIXED}, "segment"),
        ("correct", {"segment": 0, "text": " "}, "needs both"),
        ("correct", {"segment": 0, "text": "Hund " * 401}, "400 words"),
        ("remove", {"segment": 1}, "no correction"),
    ]
    with server.speaker("room=refused") as speaker:
        translate(speaker, DOG)
        speaker.edit("glossary", terms=[["king", "Kaiser"]])
        speaker.edit("correct", segment=0, text=FIXED)
        speaker.say("the dog")
        before = speaker.edit("list")
        for kind, fields, cause in refused:
            assert cause in speaker.edit(kind, **fields)["message"]
        assert speaker.edit("list") == before


def test_the_longest_correction_is_taken(server):
    with server.speaker() as speaker:
        translate(speaker, DOG)
        assert speaker.edit("correct", segment=0, text="dieTürdie " * 400) == ACCEPTED
        assert translate(speaker, DOG).startswith("dieTürdie")


def test_only_those_who_may_speak_may_edit(translator):
    with running({"en-de": translator}, token="key") as server, server.speaker("room=a&token=key") as speaker:
        translate(speaker, DOG)
        with server.operator("room=a&token=wrong") as stranger, server.viewer("room=a&corrections=1") as viewer:
            assert stranger.receive()["code"] == "unauthorized"
            assert viewer.edit("correct", segment=0, text=FURST)["code"] == "unauthorized"
        with server.operator("room=a&token=key") as operator:
            assert operator.edit("text", stable=KING)["code"] == "bad_message"
            assert operator.edit("list")["corrections"] == []
            assert operator.edit("correct", segment=0, text=FIXED) == ACCEPTED
        speaker.say(DOG)
        assert {message["type"] for message in speaker.finish()} == {"translation"}
        assert server.get("/v1/corrections?room=a&side=source")[0] == 403
        assert server.get("/v1/corrections?room=a&side=source", Authorization="Bearer key") == (200, f"{DOG}\n")


def test_viewers_who_ask_get_the_corrections_of_what_they_have(server):
    asking = "room=seen&corrections=1"
    with server.speaker("room=seen") as speaker, server.viewer(asking) as live, server.viewer("room=seen") as plain:
        translate(speaker, DOG)
        speaker.edit("correct", segment=0, text=FURST)
        assert corrections_until(live, type="correction") == [correction(0, FURST)]
        translate(speaker, KING)
        left_at = live.until(segment=1, end=True)[-1]["seq"]
        speaker.edit("correct", segment=1, text=FIXED)
        speaker.edit("remove", segment=0)
        missed = [correction(1, FIXED), correction(0, None)]
        assert corrections_until(live, text=None) == missed
        translate(speaker, DOG)
        assert corrections_until(plain, segment=2, end=True) == []
        with server.viewer(asking) as late, server.viewer(f"{asking}&after={left_at}") as resumed:
            assert late.until(type="correction")[-2]["end"]
            assert corrections_until(late, segment=2, end=True) == []
            assert corrections_until(resumed, segment=2, end=True) == missed


def test_edits_outlast_a_restart_and_reach_transcripts_and_exports(translator, tmp_path):
    with running({"en-de": translator}, state=tmp_path) as server, server.speaker("room=a") as speaker:
        speaker.say(f"{DOG} {KING}")
        speaker.until(segment=1, end=True)
        speaker.edit("correct", segment=0, text=FIXED)
        speaker.finish()
    with running({"en-de": translator}, state=tmp_path) as server:
        with server.speaker("room=a") as speaker:
            assert translate(speaker, DOG) == FIXED
            assert speaker.edit("correct", segment=1, text="der Fürst\u2028hört.") == ACCEPTED
        assert server.get("/v1/transcript?room=a") == (200, f"{FIXED}\nder Fürst hört.\n{FIXED}\n")
        files = [server.get(f"/v1/corrections?room=a&pair=en-de&side={side}")[1] for side in ("source", "reference")]
        assert files == [f"{DOG}\n{KING}\n", f"{FIXED}\nder Fürst hört.\n"]


def test_no_one_hears_of_an_edit_before_it_is_stored_and_it_outlives_its_sender(translator, tmp_path, monkeypatch):
    writing, gate, write = threading.Event(), threading.Event(), Database.write

    def write_slowly(*arguments):
        writing.set()
        gate.wait(TIMEOUT)
        write(*arguments)

    with running({"en-de": translator}, state=tmp_path) as server, server.viewer("room=a&corrections=1") as viewer:
        with server.speaker("room=a") as speaker:
            translate(speaker, DOG)
            viewer.until(end=True)
            monkeypatch.setattr(Database, "write", write_slowly)
            speaker.websocket.send(json.dumps({"type": "correct", "lang": "de", "segment": 0, "text": FIXED}))
            writing.wait(TIMEOUT)
            for client in speaker, viewer:
                with pytest.raises(TimeoutError):
                    client.websocket.recv(0.2)
        assert eventually(lambda: not server.metric("simul_streams"))
        gate.set()
        assert viewer.receive() == correction(0, FIXED)


def test_a_rooms_corrections_are_limited(server, monkeypatch):
    monkeypatch.setattr(edits, "MAX_CORRECTIONS", 1)
    with server.speaker() as speaker:
        translate(speaker, DOG)
        translate(speaker, KING)
        assert [speaker.edit("correct", segment=n, text=FIXED).get("code") for n in (0, 1, 0)] == [
            None,
            "bad_edit",
            None,
        ]


def test_a_silent_room_makes_way_in_memory_and_loses_nothing(translator, monkeypatch):
    monkeypatch.setattr(editor, "MAX_BYTES", 1000)  # one term
    terms = [["king", "Kaiser"]]
    with running({"en-de": translator}) as server, server.operator("room=b") as operator:
        with server.speaker("room=a") as speaker:
            assert speaker.edit("glossary", terms=terms) == ACCEPTED
            assert operator.edit("glossary", terms=terms)["code"] == "full"
            speaker.finish()
        assert operator.edit("glossary", terms=terms) == ACCEPTED
        with server.speaker("room=a") as speaker:
            assert "Kaiser" in translate(speaker, KING)
