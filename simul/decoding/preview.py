"""Tentative output: what the policy would write if the tentative words were stable.

It flickers little, because the policy writes only what it expects to last.
"""

from simul.decoding.segment import Segment

MAX_AHEAD = 30  # source words


class Preview:
    def __init__(self) -> None:
        self.shown = ""  # the tentative text that the client has
        self.fork: Segment | None = None
        self.due = False  # the input has changed since the fork was shown
        self._started = False

    def outdate(self) -> None:
        self.due, self._started = True, False

    def start(self, segment: Segment, unsettled: list[str]) -> Segment:
        """The fork to step. While words are only being added, the last fork simply goes on."""
        words = segment.words + unsettled[:-1][:MAX_AHEAD]  # the last word is often cut off, or has a passing full stop
        fork = self.fork
        if fork is None or not (self._started or _leads(fork, segment, words)):
            self.fork = fork = segment.fork()
        fork.words, self._started = words, True
        return fork

    def show(self, text: str) -> str:
        self.shown, self.due = text, False
        return text

    def remainder(self, stable: str, end: bool) -> str:
        """What stays of the tentative text once `stable` is appended."""
        if end or not f"{self.shown} ".startswith(f"{stable} " if stable else ""):
            self.shown = ""
        self.shown = self.shown.removeprefix(stable)
        return self.shown


def _leads(fork: Segment, segment: Segment, words: list[str]) -> bool:
    heard = fork.heard
    return heard >= segment.heard and fork.words[:heard] == words[:heard] and fork.text.startswith(segment.text)
