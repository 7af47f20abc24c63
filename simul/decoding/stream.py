"""One speaker's words in, translations out. There is no I/O here, and no clock."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate, groupby, islice

import msgspec

from simul.decoding.engine import Engine, check_lag
from simul.decoding.intake import Intake, Release, Segments
from simul.decoding.policy import Policy
from simul.decoding.preview import Preview
from simul.decoding.segment import SavedSegment, Segment
from simul.errors import SimulError
from simul.transcripts.segmentation import Segmenter
from simul.transcripts.settling import Settler
from simul.transcripts.words import join_words, split_words

__all__ = ["WIDTH", "Segments", "Stream", "Update"]

MAX_WORDS = 200
WIDTH = 256  # how many of a stream's segments are translated at once, when that many have arrived
ORDINARY_WORDS = 25


class Update(msgspec.Struct, frozen=True, kw_only=True):
    segment: int
    stable: str  # to append as it is
    tentative: str = ""  # to show after it, until the next update
    end: bool  # this is the segment's last update
    heard: int  # stable source words of the stream that are fully dealt with
    source: str = ""  # with `end`: the text that the segment translates


@dataclass(slots=True)
class _Part[S: (Segment, SavedSegment)]:
    segment: S
    arrivals: list[int] = field(default_factory=list)  # the words received as each of its words came, then its end
    continues: bool = False  # it is cut from a long line, which goes on in the next part
    reported: int = 0  # writes that have gone into updates


class _Progress(msgspec.Struct):
    intake: Intake
    segment: int = 0
    heard: int = 0
    source: list[str] = []  # of the open line's earlier parts
    has_written: bool = False
    just_cut: bool = False  # the length limit has ended a segment, which the client may be about to end too


class Stream:
    """`send` and `close` translate at once. A scheduler uses `feed`, `batch` and `updates` instead.

    `segments` says what ends a segment besides `end`: with "auto", a sentence's end or 60 words;
    with "client", 200 words; with "lines", nothing.
    """

    def __init__(
        self, engine: Engine, policy: Policy, lag: float, segments: Segments = "auto", tentative: bool = True
    ) -> None:
        if segments not in ("auto", "client", "lines"):
            raise SimulError(f"segments must be auto, client or lines, not {segments!r}")
        self.engine, self.policy, self.lag = engine, policy, check_lag(lag)
        self.guide = engine.guide  # assign another, and the segments that begin later follow it
        self._mode, self._previews = segments, tentative
        segmenter = Segmenter(engine.model.pack.languages[0]) if segments == "auto" else None
        self._progress = _Progress(Intake(Settler(), segmenter))
        self._parts: deque[_Part[Segment]] = deque()
        self._preview = Preview()

    @property
    def received(self) -> int:
        """Stable source words fed."""
        return self._progress.intake.received

    @property
    def heard(self) -> int:
        """Those that are dealt with in the updates so far."""
        return self._progress.heard

    @property
    def is_open(self) -> bool:
        return bool(self._parts) and (self._parts[-1].continues or not self._parts[-1].segment.closed)

    def send(self, stable: str = "", tentative: str = "", *, end: bool = False) -> list[Update]:
        """Hear these whole words, and return what they release: always at least one update."""
        self.feed(stable, tentative, end=end)
        return self._translate() or [self.acknowledgement()]

    def close(self) -> list[Update]:
        """End the open segment, and return what remains."""
        self.flush()
        return self._translate()

    def feed(self, stable: str = "", tentative: str = "", *, end: bool = False) -> None:
        try:
            (stable + tentative).encode()
        except UnicodeEncodeError:
            raise SimulError("the text is not valid Unicode") from None
        self._take(self._progress.intake.hear(split_words(stable), split_words(tentative), end), may_be_empty=True)

    def flush(self) -> None:
        """Release all that is held back, tentative words too, and end the open segment if there is one."""
        self._take(self._progress.intake.flush(), may_be_empty=False)

    def runnable(self, width: int = 1) -> list[Segment]:
        """Up to `width` segments that `Engine.step` can take further, earliest first."""
        unfinished = (part.segment for part in self._parts if not part.segment.finished)
        segments = [segment for segment in islice(unfinished, width) if not segment.blocked]
        if not segments and self._preview.due and (fork := self._fork()) and not fork.blocked:
            return [fork]
        return segments

    def batch(self, width: int) -> list[Segment]:
        """The runnable segments to step now: fewer than `width` if they are long, since memory goes by words."""
        segments = self.runnable(width)
        for segment in segments:
            segment.lag = self.lag
        totals = accumulate(len(segment.words) for segment in segments)
        return segments[: max(1, sum(total <= width * ORDINARY_WORDS for total in totals))]

    def updates(self) -> list[Update]:
        """What has become stable since the last call: one update for each source word that released text."""
        updates: list[Update] = []
        progress, preview = self._progress, self._preview
        while self._parts:
            part = self._parts[0]
            updates += self._report(part)
            if not part.segment.finished or (part.continues and len(self._parts) == 1):
                break
            self._parts.popleft()
            progress.segment += not part.continues
            progress.source = progress.source + part.segment.words if part.continues else []
            preview.fork = None
        if (preview.due or progress.heard < self.received) and not self.runnable():
            shown, heard = preview.shown, progress.heard
            answer = self.acknowledgement()
            if updates and not updates[-1].end and heard == answer.heard:
                updates[-1] = msgspec.structs.replace(updates[-1], tentative=answer.tentative)
            elif not updates or (answer.tentative, answer.heard) != (shown, heard):
                updates.append(answer)
        return updates

    def acknowledgement(self) -> Update:
        """The answer to input that left nothing runnable."""
        progress, preview = self._progress, self._preview
        progress.heard = self.received
        if preview.due:
            fork, written = self._fork(), self._parts[-1].segment.text if self.is_open else ""
            ahead = fork.text[len(written) :] if fork and fork.text.startswith(written) else ""
            preview.show(" " * bool(ahead and not written and progress.has_written) + ahead)
        return Update(segment=progress.segment, stable="", tentative=preview.shown, end=False, heard=progress.heard)

    def snapshot(self) -> bytes:
        """All that `restore` needs, as JSON. Take it right after `updates`."""
        parts = [_Part(part.segment.save(), part.arrivals, part.continues, part.reported) for part in self._parts]
        return msgspec.json.encode((self._progress, parts))

    def restore(self, snapshot: bytes) -> None:
        self._progress, parts = msgspec.json.decode(snapshot, type=tuple[_Progress, list[_Part[SavedSegment]]])
        self._parts = deque(_Part(self._segment(), part.arrivals, part.continues, part.reported) for part in parts)
        for part, saved in zip(self._parts, parts, strict=True):
            part.segment.restore(saved.segment)

    def _translate(self) -> list[Update]:
        updates = []
        while segments := self.batch(WIDTH):
            self.engine.step(segments, self.policy)
            updates += self.updates()
        return updates

    def _take(self, releases: Iterable[Release], may_be_empty: bool) -> None:
        progress = self._progress
        for words, closes, received in releases:
            for word in words:
                part = self._open_part()
                part.segment.words.append(word)
                part.arrivals.append(received)
                progress.just_cut = len(part.segment.words) >= MAX_WORDS
                if progress.just_cut:
                    self._close(part, received, continues=self._mode == "lines")
            if closes:
                if self.is_open or (may_be_empty and self._mode != "auto" and not progress.just_cut):
                    self._close(self._open_part(), received)
                progress.just_cut = False
        if self._previews and (self._preview.shown or progress.intake.unsettled):
            self._preview.outdate()

    def _close(self, part: _Part[Segment], received: int, continues: bool = False) -> None:
        part.segment.closed, part.continues = True, continues
        part.arrivals.append(received)

    def _segment(self) -> Segment:
        return self.engine.segment(self.lag, getattr(self.policy, "horizon", 1), guide=self.guide)

    def _open_part(self) -> _Part[Segment]:
        if not self._parts or self._parts[-1].segment.closed:
            self._parts.append(_Part(self._segment()))
        return self._parts[-1]

    def _fork(self) -> Segment | None:
        if not (unsettled := self._progress.intake.unsettled):
            self._preview.fork = None
            return None
        is_open = self._parts and not self._parts[-1].segment.closed
        return self._preview.start(self._parts[-1].segment if is_open else self._segment(), unsettled)

    def _report(self, part: _Part[Segment]) -> list[Update]:
        segment, arrivals, progress = part.segment, part.arrivals, self._progress
        writes = [(arrivals[heard - 1], text) for heard, text in segment.writes[part.reported :]]
        if not segment.blocked:  # the word that is being dealt with may release more
            pending = arrivals[min(segment.heard - (not segment.wants_word), len(arrivals) - 1)]
            writes = [write for write in writes if write[0] < pending]
        texts = {heard: "".join(text for _, text in group) for heard, group in groupby(writes, lambda w: w[0])}
        if writes and not part.reported:
            first = writes[0][0]
            texts[first] = " " * progress.has_written + texts[first].lstrip()
            progress.has_written = True
        part.reported += len(writes)
        end = segment.finished and not part.continues
        if end:
            texts.setdefault(arrivals[-1], "")
        updates = []
        for heard, text in texts.items():
            is_last = end and heard == arrivals[-1]
            progress.heard = heard = max(heard, progress.heard)
            tentative = self._preview.remainder(text, is_last)
            source = join_words(progress.source + segment.words) if is_last else ""
            updates.append(
                Update(
                    segment=progress.segment, stable=text, tentative=tentative, end=is_last, heard=heard, source=source
                )
            )
        return updates
