"""A room's glossaries and corrections, as text."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import NamedTuple

import msgspec

from simul.errors import SimulError
from simul.guidance.corrections import Pair
from simul.server.messages import Correction, encode

MAX_CORRECTIONS, MAX_CHARACTERS = 1000, 250_000  # of a room, in all its languages
MAX_REMOVALS = 200  # that are remembered for viewers who were away


class Revision(msgspec.Struct, frozen=True):
    """A segment's correction, or its removal."""

    pair: str
    segment: int
    seq: int  # of the segment's last message, so no other segment of the room has it
    source: str
    text: str | None

    @property
    def lang(self) -> str:
        return self.pair.partition("-")[2]


class Notice(NamedTuple):
    """A revision as viewers get it."""

    revision: Revision
    frame: bytes
    number: int  # counts the room's notices
    after: int  # the room's `seq` when it was given


class Edits:
    def __init__(self, glossaries: dict[str, list[Pair]], revisions: Iterable[Revision], seq: int) -> None:
        self.glossaries = glossaries  # by pair
        self.notices: dict[int, Notice] = {}  # by their segments' `seq`, oldest first
        self.count = 0
        self.revise(revisions, seq)

    @property
    def revisions(self) -> list[Revision]:
        return [notice.revision for notice in self.notices.values()]

    def revised(self, new: Revision) -> list[Revision]:
        """What the revisions would be with this one."""
        revisions = [*(old for old in self.revisions if old.seq != new.seq), new]
        sizes = [len(each.source) + len(each.text) for each in revisions if each.text]
        if len(sizes) > MAX_CORRECTIONS or sum(sizes) > MAX_CHARACTERS:
            raise SimulError(f"a room may have {MAX_CORRECTIONS:,} corrections of {MAX_CHARACTERS:,} characters in all")
        forgotten = {each.seq for each in [each for each in revisions if not each.text][:-MAX_REMOVALS]}
        return [each for each in revisions if each.seq not in forgotten]

    def revise(self, revisions: Iterable[Revision], seq: int) -> None:
        """Hold just these, from the room's message `seq` on."""
        known, self.notices = self.notices, {}
        for revision in revisions:
            if not (notice := known.get(revision.seq)) or notice.revision is not revision:
                self.count += 1
                frame = encode(Correction(revision.lang, revision.segment, revision.text))
                notice = Notice(revision, frame, self.count, seq)
            self.notices[revision.seq] = notice

    def latest(self, is_new: Callable[[Notice], bool]) -> list[Notice]:
        return list(takewhile(is_new, reversed(self.notices.values())))[::-1]


def corrected(revisions: Iterable[Revision], pair: str) -> dict[int, Pair]:
    """Each corrected segment's source and translation, the latest correction last."""
    return {each.segment: (each.source, each.text) for each in revisions if each.pair == pair and each.text}
