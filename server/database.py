"""The SQLite file in a state folder. Every call blocks."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import astuple

from simul.errors import SimulError
from simul.server.history import BATCH, Entry
from simul.server.room import PRIVATE, FinishedSegment

FORMAT = 1
APPLICATION = int.from_bytes(b"smul")
SCHEMA = f"""
BEGIN;
CREATE TABLE rooms (name TEXT PRIMARY KEY, state BLOB NOT NULL) STRICT;
CREATE TABLE talks (id TEXT PRIMARY KEY, room TEXT NOT NULL, state BLOB NOT NULL) STRICT;
CREATE TABLE messages (
    room TEXT, seq INTEGER, lang TEXT, frame BLOB, source BLOB, starts INTEGER, news INTEGER, time REAL,
    PRIMARY KEY (room, seq)
) STRICT, WITHOUT ROWID;
CREATE TABLE segments (
    room TEXT, lang TEXT, segment INTEGER, source TEXT, seq INTEGER, pair TEXT,
    PRIMARY KEY (room, lang, segment)
) STRICT, WITHOUT ROWID;
CREATE TABLE glossaries (room TEXT, pair TEXT, terms BLOB NOT NULL, PRIMARY KEY (room, pair)) STRICT;
CREATE TABLE corrections (room TEXT PRIMARY KEY, revisions BLOB NOT NULL) STRICT;
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# A file of this format may lack it, and a reader that does not know it loses nothing else.
FINALS = """
CREATE TABLE IF NOT EXISTS finals (
    room TEXT, lang TEXT, segment INTEGER, text TEXT, PRIMARY KEY (room, lang, segment)
) STRICT, WITHOUT ROWID;
"""


class Change(NamedTuple):
    """What a talk has done since it was last saved."""

    talk: str
    talk_state: bytes | None  # None for one that is forgotten
    room: str
    room_state: bytes
    entries: list[Entry]
    segments: list[FinishedSegment]


class EditChange(NamedTuple):
    room: str
    pair: str | None  # whose glossary the record is, or None if it is all the room's corrections
    record: bytes


class FinalChange(NamedTuple):
    room: str
    lang: str
    segment: int
    text: str


type Write = Change | EditChange | FinalChange


class Database:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection = sqlite3.connect(path, check_same_thread=False)

    def close(self) -> None:
        self._connection.close()

    def prepare(self) -> None:
        """Make the tables, or check those that are there. A file that is refused is left as it is."""
        is_new = not self._value("SELECT count(*) FROM sqlite_schema")
        if not is_new and self._value("PRAGMA application_id") != APPLICATION:
            raise SimulError(f"{self._path} is some other program's database")
        if (version := self._value("PRAGMA user_version")) > FORMAT:
            raise SimulError(f"{self._path} has format {version}, and this simul reads {FORMAT}; upgrade simul")
        if self._value("PRAGMA quick_check(1)") != "ok":
            raise sqlite3.DatabaseError("database disk image is malformed")
        self._connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = 1")
        if is_new:
            self._connection.executescript(SCHEMA)
        self._connection.executescript(FINALS)

    def write(self, changes: Iterable[Write]) -> None:
        with self._connection:
            for change in changes:
                if isinstance(change, Change):
                    self._write(change)
                elif isinstance(change, EditChange):
                    self._write_edit(change)
                else:
                    self._connection.execute("REPLACE INTO finals VALUES (?, ?, ?, ?)", change)

    def talks(self) -> list[tuple[str, bytes]]:
        """Each one's room and state."""
        return self._connection.execute("SELECT room, state FROM talks").fetchall()

    def room(self, name: str) -> bytes | None:
        return self._value("SELECT (SELECT state FROM rooms WHERE name = ?)", name)

    def glossaries(self, room: str) -> dict[str, bytes]:
        return dict(self._connection.execute("SELECT pair, terms FROM glossaries WHERE room = ?", (room,)))

    def corrections(self, room: str) -> bytes | None:
        return self._value("SELECT (SELECT revisions FROM corrections WHERE room = ?)", room)

    def segment(self, room: str, lang: str, number: int) -> FinishedSegment | None:
        query = "SELECT * FROM segments WHERE room = ? AND lang = ? AND segment = ?"
        row = self._connection.execute(query, (room, lang, number)).fetchone()
        return FinishedSegment(*row[1:]) if row else None

    def tracks(self) -> list[tuple[str, str]]:
        """The rooms and languages that have finished segments."""
        return self._connection.execute("SELECT DISTINCT room, lang FROM segments").fetchall()

    def finals(self, room: str, lang: str) -> dict[int, str]:
        query = "SELECT segment, text FROM finals WHERE room = ? AND lang = ?"
        return dict(self._connection.execute(query, (room, lang)))

    def next_to_finish(self, room: str, lang: str, pairs: Sequence[str]) -> FinishedSegment | None:
        """The first segment of one of these pairs after the last that has a final text."""
        last = self._value("SELECT coalesce(max(segment), -1) FROM finals WHERE room = ? AND lang = ?", room, lang)
        query = "SELECT * FROM segments WHERE room = ? AND lang = ? AND segment > ? ORDER BY segment"
        with closing(self._connection.execute(query, (room, lang, last))) as rows:
            return next((found for row in rows if (found := FinishedSegment(*row[1:])).pair in pairs), None)

    def entries(self, room: str, after: int) -> list[Entry]:
        query = "SELECT * FROM messages WHERE room = ? AND seq > ? ORDER BY seq LIMIT ?"
        return [Entry(*row[1:]) for row in self._connection.execute(query, (room, after, BATCH))]

    def frames(self, room: str, lang: str) -> list[tuple[float, bytes]]:
        """A language's messages, each with its seconds since the room's first."""
        began = self._value("SELECT (SELECT time FROM messages WHERE room = ? AND seq = 1)", room)
        query = "SELECT time - ?, frame FROM messages WHERE room = ? AND lang = ? AND news ORDER BY seq"
        return self._connection.execute(query, (began, room, lang)).fetchall()

    def _write(self, change: Change) -> None:
        execute, many, room = self._connection.execute, self._connection.executemany, change.room
        execute("REPLACE INTO rooms VALUES (?, ?)", (room, change.room_state))
        many("REPLACE INTO messages VALUES (?, ?, ?, ?, ?, ?, ?, ?)", [(room, *astuple(e)) for e in change.entries])
        many("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", [(room, *segment) for segment in change.segments])
        if change.talk_state is not None:
            execute("REPLACE INTO talks VALUES (?, ?, ?)", (change.talk, room, change.talk_state))
            return
        execute("DELETE FROM talks WHERE id = ?", (change.talk,))
        if room.startswith(PRIVATE):
            execute("DELETE FROM rooms WHERE name = ?", (room,))
            for table in "messages", "segments", "glossaries", "corrections":
                execute(f"DELETE FROM {table} WHERE room = ?", (room,))

    def _write_edit(self, change: EditChange) -> None:
        if change.room.startswith(PRIVATE) and not self.room(change.room):
            return  # its stream was forgotten meanwhile
        if change.pair:
            self._connection.execute("REPLACE INTO glossaries VALUES (?, ?, ?)", change)
        else:
            self._connection.execute("REPLACE INTO corrections VALUES (?, ?)", (change.room, change.record))

    def _value(self, query: str, *parameters: object) -> Any:
        return self._connection.execute(query, parameters).fetchone()[0]
