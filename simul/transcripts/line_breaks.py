"""Dividing text into cues of one or two lines, at the places where a reader minds least."""

import unicodedata
from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap

from simul.transcripts.words import needs_space

LINE = 42  # columns; a Chinese or Japanese character takes two
LONGEST = 7.0  # seconds
CLOSERS = "\"'”’“»«)]」』"


def divide(words: Sequence[str], spans: Sequence[tuple[float, float]]) -> list[list[slice]]:
    """Each cue's lines, as slices of `words`. A word that is longer than a line has a line to itself."""
    page = _Page(words)
    best: list[tuple[float, list[slice]]] = [(0, [])]  # for each prefix: its least cost, and its last cue
    for stop in range(1, len(words) + 1):
        choices = []
        for start in range(stop - 1, -1, -1):
            if not (layout := page.cue(start, stop)):
                break
            overtime = max(0, spans[stop - 1][1] - spans[start][0] - LONGEST)
            choices.append((best[start][0] + layout[0] + 10 * overtime, layout[1]))
        best.append(min(choices, key=lambda choice: choice[0]))
    cues, stop = [], len(words)
    while stop:
        cues.append(best[stop][1])
        stop = cues[-1][0].start
    return cues[::-1]


class _Page:
    def __init__(self, words: Sequence[str]) -> None:
        self._spaces = [n > 0 and needs_space(words[n - 1], word) for n, word in enumerate(words)]
        self._edges = [0, *accumulate(space + _width(word) for space, word in zip(self._spaces, words, strict=True))]
        self._breaks = [0.0, *starmap(_break_cost, pairwise(words)), 0.0]

    def cue(self, start: int, stop: int) -> tuple[float, list[slice]] | None:
        """The cost and the lines of one cue of these words, if they fit."""
        width = self._width(start, stop)
        # Cues should be few and of like length, and where one ends matters more than where a line does.
        cost = 6 + 12 * max(0, 1 - width / (2 * LINE)) ** 2 + 3 * self._breaks[stop]
        if self._fits(start, stop):
            return cost, [slice(start, stop)]
        middles = [n for n in range(start + 1, stop) if self._fits(start, n) and self._fits(n, stop)]
        if not middles:
            return None
        costs = {n: self._breaks[n] + 3 * abs(self._width(start, n) - self._width(n, stop)) / LINE for n in middles}
        middle = min(costs, key=costs.__getitem__)
        return cost + costs[middle], [slice(start, middle), slice(middle, stop)]

    def _fits(self, start: int, stop: int) -> bool:
        return stop - start == 1 or self._width(start, stop) <= LINE

    def _width(self, start: int, stop: int) -> int:
        return self._edges[stop] - self._edges[start] - self._spaces[start]


def _break_cost(before: str, after: str) -> float:
    mark = before.rstrip(CLOSERS)[-1:]
    if not any(map(str.isalnum, after)) or (before[0].isdigit() and len(before) <= 3 and mark != ","):
        return 6  # it would strand a mark, or part a number from what it counts
    if mark in ".!?…。！？" and len(before) > 1:
        return 0 if len(before) > 3 or not before.isascii() else 4  # Dr. and Mr. stay with their names
    if mark in ",;:–—、，；：":
        return 0.5
    return 4 if len(before) <= 3 else 3  # short words are mostly articles and prepositions, which lean forward


def _width(word: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in word)
