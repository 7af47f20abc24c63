"""A stream as the server keeps it: it has a lane for each language and a room, and outlives its connection."""

import asyncio
from collections.abc import Callable, Iterable
from functools import partial

import msgspec

from simul.decoding.stream import Segments
from simul.server.database import Change
from simul.server.history import Pulse
from simul.server.lane import Lane, Report
from simul.server.messages import Done, Error, Ready, Text
from simul.server.room import FinishedSegment, Room
from simul.server.scheduler import Scheduler
from simul.server.speaker import FLUSH, Portion, Speaker
from simul.server.store import Store

# A speaker is held back by either of these, so the work stops for a client that does not read.
IN_WORK = 2**15  # weight of portions at the scheduler
UNDELIVERED = 2**16  # bytes of answers
FAILED = Error("internal", "the server could not translate this stream")


class TalkState(msgspec.Struct, kw_only=True):
    """All that a restart needs. The languages go at their own pace, so each has its place in `pending`."""

    id: str
    pairs: dict[str, str]  # by target language, as are `taken` and `snapshots`
    lag: float | None
    segments: Segments
    tentative: bool
    after: int  # the room's `seq` before this talk
    last: int  # and at its latest message
    speaker: Speaker = msgspec.field(default_factory=Speaker)
    pending: list[Portion] = []  # those that some lane has not taken
    taken: dict[str, int] = {}
    snapshots: dict[str, bytes] = {}
    outcome: Done | Error | None = None  # the last message; once it is known, no more is heard
    finished: bool = False


class Talk:
    def __init__(
        self, state: TalkState, room: Room, scheduler: Scheduler, store: Store | None, pause: float | None
    ) -> None:
        self.state, self.room = state, room
        self.connected = False
        self.must_leave = False  # its connection is to make way for another
        self.over = state.finished  # its last translation is published
        self._scheduler, self._store, self._pause = scheduler, store, pause
        self._lanes: list[int] = []
        self._working = {lang for lang, snapshot in state.snapshots.items() if snapshot}
        self._weight = sum(portion.weight for portion in state.pending)
        self._unsaved: list[FinishedSegment] = []
        self._forgotten = False
        self._pause_at: float | None = None
        self._pause_timer: asyncio.TimerHandle | None = None
        self.changed = Pulse()

    def start(self, lanes: Iterable[Lane]) -> None:
        for lane in lanes:
            self._lanes.append(self._scheduler.add(lane, self._take))
            for portion in self.state.pending[self.state.taken.setdefault(lane.lang, 0) :]:
                self._scheduler.put(self._lanes[-1], portion)
        self._await_pause(restart=bool(self.state.snapshots or self.state.pending))

    @property
    def settled(self) -> bool:
        """Whether all that was heard has its published answer."""
        busy = self.state.pending or self._working
        return self.over or (not busy and self.room.history.published >= self.state.last)

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self.changed.wait()

    async def ready(self) -> Ready:
        self.state.speaker.reconnect()
        if self._store:  # a client may let go of the words that are counted here
            await self._store.save(self._checkpoint).wait()
        return Ready(self.state.id, self.state.speaker.received)

    async def hear(self, text: Text) -> None:
        if self.state.outcome:
            return
        before = self.state.speaker.said
        self._cancel_pause()  # a speaker who is held back is not pausing
        try:
            for portion in self.state.speaker.hear(text):
                if not await self._submit_and_wait(portion):
                    break
        finally:
            self._await_pause(restart=self.state.speaker.said != before)

    async def set_lag(self, lag: float) -> None:
        if not self.state.outcome and lag != self.state.lag:
            self.state.lag = lag
            await self._submit_and_wait(Portion(lag=lag))

    def close(self, outcome: Done | Error) -> None:
        """Hear no more, and release what is held back."""
        if not self.state.outcome:
            self.state.outcome = outcome
            self._cancel_pause()
            self._submit(FLUSH)

    def forget(self) -> None:
        """Its speaker cannot come back. Viewers still get what remains."""
        self._forgotten = True
        self.close(Done())
        if self.room.is_private:
            self._finish()
        self._save()

    def fail(self) -> None:
        self.state.outcome = FAILED
        self.room.cut_short()
        self.state.last = self.room.history.last
        self._finish()
        self._save()

    def deliver(self, seq: int) -> None:
        self.room.history.deliver(seq)
        self.changed.fire()

    async def _submit_and_wait(self, portion: Portion) -> bool:
        """Return when the talk can take more, or with False when it never will."""
        self._submit(portion)
        await self.until(lambda: self.state.outcome or self._has_room())
        return not self.state.outcome

    def _has_room(self) -> bool:
        return self._weight * len(self._lanes) < IN_WORK and self.room.history.undelivered < UNDELIVERED

    def _submit(self, portion: Portion) -> None:
        self.state.pending.append(portion)
        self._weight += portion.weight
        self._scheduler.metrics.words.inc(portion.words)
        for lane in self._lanes:
            self._scheduler.put(lane, portion)

    def _await_pause(self, restart: bool) -> None:
        loop = asyncio.get_running_loop()
        if restart and self._pause is not None:
            self._pause_at = loop.time() + self._pause
        if self._pause_at is not None and not self.state.outcome:
            self._pause_timer = loop.call_at(self._pause_at, self._paused)

    def _cancel_pause(self) -> None:
        if self._pause_timer:
            self._pause_timer.cancel()

    def _paused(self) -> None:
        self._pause_at = None
        self._submit(FLUSH)

    def _take(self, report: Report) -> None:
        state = self.state
        if state.finished:
            return
        if report.failed:
            return self.fail()
        self._advance(report.lang, report.taken)
        for update in report.updates:
            if (segment := self.room.add(report.lang, update)) and self._store:
                self._unsaved.append(segment)
        state.last, state.snapshots[report.lang] = self.room.history.last, report.snapshot
        (self._working.discard if report.idle else self._working.add)(report.lang)
        if state.outcome and not (state.pending or self._working):
            self._finish()
        self._save()

    def _advance(self, lang: str, count: int) -> None:
        pending, taken = self.state.pending, self.state.taken
        for portion in pending[max(taken.values()) : taken[lang] + count]:  # that no other lane has taken
            if portion.is_speech:
                self.room.hear(portion.text, portion.tentative)
        taken[lang] += count
        if common := min(taken.values()):
            self._weight -= sum(portion.weight for portion in pending[:common])
            del pending[:common]
            self.state.taken = {lang: place - common for lang, place in taken.items()}

    def _finish(self) -> None:
        self._cancel_pause()
        self.state.finished, self.state.pending, self.state.snapshots = True, [], {}
        while self._lanes:
            self._scheduler.drop(self._lanes.pop())

    def _save(self) -> None:
        if self._store:
            self._store.save(self._checkpoint)
        else:
            self._publish(self.room.history.last, self.state.finished)

    def _checkpoint(self) -> tuple[Change, Callable[[], None]]:
        state, history = self.state, self.room.history
        record = None if self._forgotten and state.finished else msgspec.msgpack.encode(state)
        segments, self._unsaved = self._unsaved, []
        room = msgspec.msgpack.encode(self.room.state)
        change = Change(state.id, record, self.room.name, room, history.unpublished(), segments)
        return change, partial(self._publish, history.last, state.finished)

    def _publish(self, seq: int, finished: bool) -> None:
        self.over = finished
        self.room.history.publish(seq)
        self.changed.fire()
