"""One stream and the portions that wait for it. The time is always given, never read."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from simul.decoding.segment import Segment
from simul.decoding.stream import Stream, Update
from simul.guidance.guide import Guide
from simul.server.metrics import Metrics
from simul.server.speaker import Portion

FASTEST_SPEECH = 10  # words a second
MAX_HURRIED = 8  # segments; the rest waits, so that back-pressure holds under overload too


class Report(NamedTuple):
    """What became of a lane in one round."""

    lang: str
    updates: list[Update]
    taken: int = 0  # portions that stopped waiting
    idle: bool = False
    snapshot: bytes = b""
    failed: bool = False


class _Waiting(NamedTuple):
    portion: Portion
    arrived: float
    due: float  # when the fastest speaker would have got to it; a paste is not late for being long


class Lane:
    """Gives the updates that `Stream.send` would, until a portion is `patience` seconds overdue.

    Then the lane hurries: it feeds all that is due, and one READ takes all that is fed.
    Unless `snapshot` is None, the stream goes on from it, and each report has a new one.
    `guide` gives the one that new segments are to follow, or None for the stream's own.
    """

    def __init__(
        self,
        lang: str,
        stream: Stream,
        patience: float,
        metrics: Metrics,
        snapshot: bytes | None = None,
        guide: Callable[[], Guide | None] = lambda: None,
    ) -> None:
        self.lang, self.stream, self._guide = lang, stream, guide
        self._patience, self._metrics = patience, metrics
        self._waiting: deque[_Waiting] = deque()
        self._next_due = 0.0
        self._hurry_until = 0  # words heard
        self._updates: list[Update] = []
        self._taken = 0
        self._owes_answer = False
        self._to_restore, self._takes_snapshots = snapshot, snapshot is not None

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self._to_restore or self.stream.runnable())

    def put(self, portion: Portion, arrived: float) -> None:
        due = max(arrived, self._next_due) if self.busy else arrived
        self._next_due = due + portion.words / FASTEST_SPEECH
        self._waiting.append(_Waiting(portion, arrived, due))

    def runnable(self, now: float, width: int) -> list[Segment]:
        """Feed the portions whose turn has come, and return up to `width` segments to step."""
        self.stream.guide = self._guide() or self.stream.guide
        if self._to_restore:
            self.stream.restore(self._to_restore)
            self._to_restore = None
        while self._waiting:
            portion, arrived, due = self._waiting[0]
            late = now - due > (0 if self._hurrying else self._patience)
            if not self._has_room_for(portion, width, late):
                break
            self._waiting.popleft()
            self._feed(portion)
            self._metrics.queue_time.observe(now - arrived)
            if late:
                self._hurry_until = self.stream.received
                self._metrics.late_words.inc(portion.words)
        segments = self.stream.batch(width)
        for segment in segments:
            segment.stride = max(1, len(segment.words)) if self._hurrying else 1
        return segments

    def report(self) -> Report | None:
        """What has happened since the last call, if anything has."""
        self._collect()
        if not (self._updates or self._taken) and self.busy:
            return None
        snapshot = self.stream.snapshot() if self._takes_snapshots else b""
        report = Report(self.lang, self._updates, self._taken, not self.busy, snapshot)
        self._updates, self._taken = [], 0
        return report

    @property
    def _hurrying(self) -> bool:
        return self.stream.heard < self._hurry_until

    def _has_room_for(self, portion: Portion, width: int, late: bool) -> bool:
        if late and len(self.stream.runnable(MAX_HURRIED)) < MAX_HURRIED:
            return True
        in_work = len(self.stream.runnable(width + 1))
        if portion.continues:
            return in_work <= width  # one to spare, so that no segment waits in the middle of a message
        # A message waits until the one before has its answer, unless it starts a segment of its own.
        return not in_work or (in_work < width and portion.words > 0 and not self.stream.is_open)

    def _feed(self, portion: Portion) -> None:
        self._taken += 1
        if portion.lag is not None:
            self.stream.lag = portion.lag
        elif portion.flush:
            self.stream.flush()
        else:
            if not portion.resent:
                self.stream.feed(portion.text, portion.tentative, end=portion.end)
            self._owes_answer = True
            if not self.stream.runnable():
                self._collect()

    def _collect(self) -> None:
        updates = self.stream.updates()
        if self._owes_answer and not updates and not self.stream.runnable():
            updates = [self.stream.acknowledgement()]
        self._updates += updates
        self._owes_answer &= not updates
