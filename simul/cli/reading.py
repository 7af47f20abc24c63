"""Input that can be asked whether more has arrived."""

import os
import stat
import sys
import threading
from collections.abc import Iterator
from queue import Empty, Queue


class Reader[T]:
    """A pipe is read ahead on a thread, because Windows cannot poll one.

    A file is read on demand and never found wanting, so its batches, and their rounding, are the same on every run.
    """

    def __init__(self, path: str, items: Iterator[T], ahead: int) -> None:
        """After `ahead` items the thread waits, which holds back a fast writer and bounds the memory."""
        self.ended = False
        self._items = items
        self._queue: Queue[T | Exception] | None = None
        if not stat.S_ISREG(os.stat(sys.stdin.fileno() if path == "-" else path).st_mode):  # noqa: PTH116
            self._queue = Queue(ahead)
            threading.Thread(target=self._read_ahead, args=[self._queue], daemon=True).start()

    def read(self, timeout: float) -> T | None:
        """The next item, or None if none comes within `timeout` seconds or the input has `ended`."""
        try:
            item = self._queue.get(timeout=timeout) if self._queue else self._next()
        except Empty:
            return None
        if not isinstance(item, Exception):
            return item
        self.ended = True
        if not isinstance(item, StopIteration):
            raise item
        return None

    def _next(self) -> T | Exception:
        try:
            return next(self._items)
        except Exception as error:  # noqa: BLE001 (`read` raises it, on the main thread)
            return error

    def _read_ahead(self, queue: Queue[T | Exception]) -> None:
        while not isinstance(item := self._next(), Exception):
            queue.put(item)
        queue.put(item)
