"""A room's messages, which its speaker and its viewers each read at their own pace."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

import msgspec

from simul.server.messages import Error

BATCH = 64  # entries that a reader takes before the others get a turn
OVERHEAD = 200  # bytes that an entry takes besides its frames
GAP = Error("gap", "some messages are no longer in the history, and are left out")


class Entry(msgspec.Struct, frozen=True, gc=False):
    """A `translation` message, encoded once for all who read it."""

    seq: int
    lang: str
    frame: bytes
    source: bytes  # the `source` message that goes before it, if there is one
    starts: bool  # it is its segment's first
    news: bool  # it differs from the one before by more than its `seq`
    time: float  # seconds since the epoch

    @property
    def size(self) -> int:
        return len(self.frame) + len(self.source) + OVERHEAD


type Archive = Callable[[int], Awaitable[list[Entry]]]


class Pulse(asyncio.Event):
    """Wakes those who are waiting now."""

    def fire(self) -> None:
        self.set()
        self.clear()


class History:
    """Holds all that the speaker has not been sent, and `limit` bytes before that. Viewers hold nothing."""

    def __init__(self, last: int, archive: Archive | None) -> None:
        self.last = self.published = self._delivered = last  # each is a `seq`
        self.limit = self.undelivered = self._kept = 0  # bytes
        self._entries: deque[Entry] = deque()
        self._archive = archive
        self._changed = Pulse()

    def append(self, entry: Entry) -> None:
        self._entries.append(entry)
        self.last = entry.seq
        self.undelivered += entry.size

    def unpublished(self) -> list[Entry]:
        return self._between(self.published, self.last)

    def publish(self, seq: int) -> None:
        """Let the messages up to this one be read."""
        self.published = seq
        self.wake()

    def wake(self) -> None:
        self._changed.fire()

    def deliver(self, seq: int) -> None:
        """The speaker has been sent the messages up to this one."""
        for entry in self._between(self._delivered, min(seq, self.published)):
            self._delivered = entry.seq
            self.undelivered -= entry.size
            self._kept += entry.size
        while self._kept > self.limit and self._entries[0].seq < self._delivered:
            self._kept -= self._entries.popleft().size

    async def read(self, after: int) -> list[Entry]:
        """The next entries that are still held. With none, wait for `publish` or `wake`, which may bring none."""
        await (asyncio.sleep(0) if after < self.published else self._changed.wait())
        forgotten = self.last - len(self._entries)
        if after < forgotten and self._archive:
            return await self._archive(after)
        after = max(after, forgotten)
        return self._between(after, min(after + BATCH, self.published))

    def _between(self, after: int, last: int) -> list[Entry]:
        return [self._entries[seq - self.last - 1] for seq in range(after + 1, last + 1)]
