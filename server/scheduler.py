"""The worker thread, which steps the lanes that have work in one batch for each engine."""

import asyncio
import itertools
import logging
import math
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from queue import SimpleQueue
from typing import Self

from simul.decoding.engine import Engine
from simul.decoding.policy import Policy
from simul.decoding.segment import Segment
from simul.server.lane import Lane, Report
from simul.server.metrics import Metrics
from simul.server.speaker import Portion

WIDTH = 20  # segments a round for a lane that is alone; a speaker who joins waits for one such round
ALONE_AFTER = 2.0  # seconds since another lane had work: longer than a speaker's gap between words
log = logging.getLogger(__name__)

type Listener = Callable[[Report], None]
type Batch = dict[int, list[Segment]]  # by lane number


class Scheduler:
    """Call it from the event loop, where it also calls the listeners.

    A lane belongs to the worker from `add` on. Callers keep only its number, so `drop` frees it at once.
    """

    def __init__(self, metrics: Metrics) -> None:
        self.metrics, self._numbers = metrics, itertools.count()
        self._worker = _Worker(asyncio.get_running_loop(), metrics)
        self._thread = threading.Thread(target=self._worker.run, name="scheduler")
        self.idle = self._worker.idle  # set while no lane has work

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.commands.put(self._worker.stop)
        self._thread.join()

    def add(self, lane: Lane, listener: Listener) -> int:
        number = next(self._numbers)
        self._worker.commands.put(partial(self._worker.add, number, lane, listener))
        return number

    def put(self, number: int, portion: Portion) -> None:
        self._worker.commands.put(partial(self._worker.put, number, portion, time.monotonic()))

    def drop(self, number: int) -> None:
        self._worker.commands.put(partial(self._worker.drop, number))


class _Worker:
    def __init__(self, loop: asyncio.AbstractEventLoop, metrics: Metrics) -> None:
        self.commands: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._loop, self._metrics = loop, metrics
        self._lanes: dict[int, tuple[Lane, Listener]] = {}
        self._busy: dict[int, Lane] = {}  # a round looks at these alone
        self._reports: list[tuple[Listener, Report]] = []
        self._shared_at = -math.inf
        self._running = True
        self.idle = threading.Event()

    def run(self) -> None:
        while self._running:
            if not self._busy and self.commands.empty():
                self.idle.set()
            # With no work, wait for a command. With work, take only those already there.
            for _ in range(max(self.commands.qsize(), not self._busy)):
                self.commands.get()()
            self.idle.clear()
            self._round()
        self.idle.set()

    def stop(self) -> None:
        self._running = False

    def add(self, number: int, lane: Lane, listener: Listener) -> None:
        self._lanes[number] = lane, listener
        if lane.busy:
            self._busy[number] = lane

    def put(self, number: int, portion: Portion, arrived: float) -> None:
        if number in self._lanes:  # else it has failed, and its speaker is about to hear so
            self._busy[number] = lane = self._lanes[number][0]
            lane.put(portion, arrived)

    def drop(self, number: int) -> None:
        self._lanes.pop(number, None)
        self._busy.pop(number, None)

    def _round(self) -> None:
        for (engine, policy), batch in self._gather():
            self._step(engine, policy, batch)
        self._for_each_busy(self._collect)
        if self._reports:  # waking the loop costs a system call, so it is done once a round
            self._loop.call_soon_threadsafe(_deliver, self._reports)
            self._reports = []

    def _gather(self) -> Iterable[tuple[tuple[Engine, Policy], Batch]]:
        now = time.monotonic()
        if len(self._busy) > 1:
            self._shared_at = now
        width = WIDTH if now - self._shared_at > ALONE_AFTER else 1
        kinds: list[tuple[Engine, Policy]] = []  # a list, since a user's policy need not be hashable
        batches: list[Batch] = []

        def gather(number: int, lane: Lane) -> None:
            if segments := lane.runnable(now, width):
                if (kind := (lane.stream.engine, lane.stream.policy)) not in kinds:
                    kinds.append(kind)
                    batches.append({})
                batches[kinds.index(kind)][number] = segments

        self._for_each_busy(gather)
        return zip(kinds, batches, strict=True)

    def _step(self, engine: Engine, policy: Policy, batch: Batch) -> None:
        segments = [segment for segments in batch.values() for segment in segments]
        self._metrics.batch_size.observe(len(segments))
        try:
            engine.step(segments, policy)
        except Exception as error:  # noqa: BLE001 (the other streams must go on)
            if len(batch) == 1:
                self._fail(next(iter(batch)), error)
                return
            for number, own in batch.items():  # find out whose fault it is
                self._step(engine, policy, {number: [segment for segment in own if not segment.blocked]})

    def _collect(self, number: int, lane: Lane) -> None:
        if report := lane.report():
            self._reports.append((self._lanes[number][1], report))
        if not lane.busy:
            del self._busy[number]

    def _for_each_busy(self, visit: Callable[[int, Lane], None]) -> None:
        for number, lane in list(self._busy.items()):
            try:
                visit(number, lane)
            except Exception as error:  # noqa: BLE001 (the other streams must go on)
                self._fail(number, error)

    def _fail(self, number: int, error: Exception) -> None:
        # The error's own message is left out, because it may quote the speech.
        where = "".join(traceback.format_tb(error.__traceback__))
        log.error("a stream failed with %s\n%s", type(error).__name__, where)
        self._metrics.failures.inc()
        lane, listener = self._lanes[number]
        self._reports.append((listener, Report(lane.lang, [], failed=True)))
        self.drop(number)


def _deliver(reports: list[tuple[Listener, Report]]) -> None:
    for listener, report in reports:
        listener(report)
