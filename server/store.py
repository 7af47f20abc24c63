"""The state folder, as the event loop uses it: one thread writes, and another reads."""

import asyncio
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NoReturn

import msgspec
from filelock import FileLock, Timeout

from simul.errors import SimulError
from simul.files import atomically
from simul.server.database import Database, Write

DATABASE, LOCK, TOKEN = "simul.sqlite3", "lock", "token"
OWNER_ONLY = 0o600

type Checkpoint = Callable[[], tuple[Write, Callable[[], None]]]  # what to write, and what to do then


class Store:
    """Use it as `with Store.open(folder)`, and keep `write_for_ever` running."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path = path
        self._writer, self._reader = (stack.enter_context(closing(Database(path))) for _ in range(2))
        self._writer.prepare()
        self._writing, self._reading = (stack.enter_context(ThreadPoolExecutor(1, "store")) for _ in range(2))
        self._due: dict[Checkpoint, None] = {}
        self._wanted, self._written = asyncio.Event(), asyncio.Event()
        self.on_written: Callable[[Write], None] = lambda change: None

    @classmethod
    @contextmanager
    def open(cls, folder: Path) -> Iterator[Store]:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(folder / LOCK, timeout=0, mode=OWNER_ONLY))
            except Timeout:
                raise SimulError(f"another server is using {folder}") from None
            (path := folder / DATABASE).touch(OWNER_ONLY)  # SQLite gives its other files the same permissions
            with _explained(path):
                store = cls(path, stack)
            yield store

    def token(self) -> str:
        """One that outlasts a restart, so that speakers can resume."""
        path = self._path.with_name(TOKEN)
        if not (path.exists() and path.read_bytes().strip()):
            with atomically(path) as partial:
                partial.touch(OWNER_ONLY)
                partial.write_text(new_token())
        return path.read_bytes().strip().decode("ascii", "ignore") or new_token()

    def save(self, checkpoint: Checkpoint) -> asyncio.Event:
        """Take the checkpoint for the next transaction. The event is set once that is on the disk."""
        self._due[checkpoint] = None
        self._wanted.set()
        return self._written

    async def write_for_ever(self) -> NoReturn:
        """Whatever is saved during one transaction shares the next, so a slow disk gets fewer of them."""
        while True:
            await self._wanted.wait()
            due, written = [checkpoint() for checkpoint in self._due], self._written
            self._due, self._wanted, self._written = {}, asyncio.Event(), asyncio.Event()
            with _explained(self._path):
                await asyncio.wrap_future(self._writing.submit(self._writer.write, [change for change, _ in due]))
            for change, then in due:
                then()
                self.on_written(change)
            written.set()

    async def read[T](self, query: Callable[[Database], T]) -> T:
        with _explained(self._path):
            return await asyncio.wrap_future(self._reading.submit(query, self._reader))

    def decode[T](self, record: bytes, kind: type[T]) -> T:
        with _explained(self._path):
            return msgspec.msgpack.decode(record, type=kind)


def new_token() -> str:
    return secrets.token_urlsafe(18)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, msgspec.DecodeError) as error:
        raise SimulError(f"cannot use {path}: {error}") from None
