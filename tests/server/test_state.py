import asyncio
import http.client
import sqlite3
import stat
import threading
from contextlib import closing

import pytest
import webvtt

from simul.errors import SimulError
from simul.server.address import authority, listen
from simul.server.app import serving
from simul.server.database import FORMAT, Database
from simul.server.settings import Settings
from simul.server.store import DATABASE, Store
from tests.server.harness import TIMEOUT, Address, eventually, running, text_of

SOURCES = ["the dog sees the ship.", "the king sees."]


def speak(server, query):
    with server.speaker(query) as speaker:
        speaker.say(" ".join(SOURCES))
        return speaker.finish()


def query(folder, sql):
    with closing(sqlite3.connect(folder / DATABASE)) as connection, connection:
        return connection.execute(sql).fetchall()


def test_a_room_outlasts_a_restart(translator, tmp_path):
    with running({"en-de": translator}, state=tmp_path, resume_within=0.01) as server:
        before = speak(server, "room=hall")
        assert eventually(lambda: not query(tmp_path, "SELECT * FROM talks"))
    with running({"en-de": translator}, state=tmp_path) as server, server.viewer("room=hall") as viewer:
        assert viewer.until(segment=1, end=True) == before
        after = speak(server, "room=hall")
        assert viewer.until(segment=3, end=True) == after
    assert (after[0]["seq"], after[0]["segment"], text_of(after)) == (len(before) + 1, 2, f" {text_of(before)}")
    assert query(tmp_path, "SELECT segment, source FROM segments") == list(enumerate(SOURCES * 2))


def test_transcripts_download_as_text_and_captions(translator, tmp_path):
    room = "%3Cb%3E%22Z%C3%BCrich%22%2F..%3B"
    with running({"en-de": translator}, state=tmp_path) as server:
        speak(server, f"room={room}")
        lines = ["der Hund sieht das Schiff.", "der Fürst sieht."]
        assert server.get(f"/v1/transcript?room={room}") == (200, "\n".join([*lines, ""]))
        for format in "srt", "vtt":
            cues = webvtt.from_string(server.get(f"/v1/transcript?room={room}&format={format}")[1], format=format)
            assert [cue.text for cue in cues] == lines
        refused = "room=other", f"room={room}&lang=fr", f"room={room}&format=doc"
        assert [server.get(f"/v1/transcript?{each}")[0] for each in refused] == [404, 404, 400]
        with closing(http.client.HTTPConnection(server.authority)) as connection:
            connection.request("GET", f"/v1/transcript?room={room}&lang=de&format=vtt")
            assert connection.getresponse().headers["Content-Disposition"] == (
                "attachment; filename=\"_b_Z_rich_.de.vtt\"; filename*=UTF-8''_b_Z%C3%BCrich_.de.vtt"
            )


def test_a_stream_outside_any_room_is_deleted_when_it_cannot_be_resumed(translator, tmp_path):
    with running({"en-de": translator}, state=tmp_path, resume_within=0.01) as server:
        speak(server, "")
        assert eventually(lambda: not query(tmp_path, "SELECT * FROM talks"))
    assert not any(query(tmp_path, f"SELECT * FROM {table}") for table in ("rooms", "messages", "segments"))
    assert b"Hund" not in (tmp_path / DATABASE).read_bytes()


def test_a_message_is_stored_before_it_is_sent_and_the_wait_blocks_nothing(translator, tmp_path, monkeypatch):
    gate, write = threading.Event(), Database.write
    with running({"en-de": translator}, state=tmp_path) as server, server.speaker() as speaker:
        monkeypatch.setattr(Database, "write", lambda *arguments: gate.wait(TIMEOUT) and write(*arguments))
        speaker.say("the dog sees.")
        assert eventually(lambda: server.metric("simul_batch_size_count") > 2)
        with pytest.raises(TimeoutError):
            speaker.websocket.recv(0.3)
        gate.set()
        assert speaker.until(end=True)


def test_a_stream_whose_pair_is_gone_ends_with_an_error(translator, tmp_path):
    with running({"en-fr": translator}, state=tmp_path) as server, server.speaker("room=a") as speaker:
        speaker.say("the dog")
        speaker.until(heard=2)
    with running({"en-de": translator}, state=tmp_path) as server:
        with server.speaker(f"stream={speaker.greeting['stream']}") as resumed:
            assert resumed.until(type="error")[-1]["code"] == "internal"
        assert speak(server, "room=a")


def test_a_full_disk_stops_the_server_with_its_cause_and_loses_nothing(translator, tmp_path, monkeypatch):
    prepare, messages = Database.prepare, []

    def prepare_small(database):
        prepare(database)
        database._connection.execute("PRAGMA max_page_count = 1")  # SQLite's own way to be full

    def speak_until_closed(server):
        with server.speaker("room=a") as speaker:
            speaker.say("the dog sees the ship. " * 100)
            messages.extend(speaker.websocket)

    async def serve():
        with listen("127.0.0.1", 0) as listener, Store.open(tmp_path) as store:
            async with serving({"en-de": translator}, listener, Settings(), store):
                await asyncio.to_thread(speak_until_closed, Address(authority(listener)))

    monkeypatch.setattr(Database, "prepare", prepare_small)
    with pytest.raises(SimulError, match=f"{DATABASE}: database or disk is full"):
        asyncio.run(serve())
    stored = [frame.decode() for [frame] in query(tmp_path, "SELECT frame FROM messages")]
    assert stored[: len(messages)] == messages


def test_only_the_owner_can_read_the_state(translator, tmp_path):
    folder = tmp_path / "state"
    with running({"en-de": translator}, state=folder, public_url="http://example.org"):
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.iterdir()]}
    assert f"{DATABASE}-wal" in modes and not any(mode & 0o077 for mode in modes.values())


def test_one_server_has_a_folder(tmp_path):
    with Store.open(tmp_path), pytest.raises(SimulError, match="another server"), Store.open(tmp_path):
        pass


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: query(path.parent, f"PRAGMA user_version = {FORMAT + 1}"), "upgrade"),
        (lambda path: query(path.parent, "PRAGMA application_id = 7"), "other program"),
        (lambda path: path.write_text("not a database " * 100), "not a database"),
        (lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\xff")), "malformed"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(tmp_path, spoil, cause):
    with Store.open(tmp_path):
        pass
    spoil(path := tmp_path / DATABASE)
    before = path.read_bytes()
    with pytest.raises(SimulError, match=cause), Store.open(tmp_path):
        pass
    assert path.read_bytes() == before
