"""When each word was spoken, from the times of whatever stretches of text a format gives."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from simul.transcripts.speech import Speech
from simul.transcripts.words import join_words, split_words

type Span = tuple[float, float]
type Stretch = tuple[str, float | None, float | None]  # some text, its start and its end


class Word(NamedTuple):
    text: str
    span: Span | None = None


def time_words(text: str, stretches: Iterable[Stretch]) -> list[Word]:
    """The words of `text`, each at the place in `stretches` that is as far through their letters.

    So the times are exact where the stretches are the text's words, however those are punctuated or split.
    """
    words = split_words(join_words(split_words(text)))  # joining may attach a closing mark to its character
    timed = [(part, start, max(start, end)) for part, start, end in stretches if start is not None and end is not None]
    timed = [stretch for stretch in timed if _letters(stretch[0])] or timed
    if not timed:
        return [Word(word) for word in words]
    edges = [0, *accumulate(_letters(part) or 1 for part, _, _ in timed)]
    places = [0, *accumulate(map(_letters, words))]
    if not places[-1]:
        places = list(range(len(places)))

    def time(place: int, is_start: bool) -> float:
        position = place * edges[-1] / places[-1]
        index = (bisect_right if is_start else bisect_left)(edges, position, 1, len(timed)) - 1
        _, start, end = timed[index]
        return round(start + (end - start) * (position - edges[index]) / (edges[index + 1] - edges[index]), 3)

    return [
        Word(word, (time(first, is_start=first < last), time(last, is_start=False)))
        for word, (first, last) in zip(words, pairwise(places), strict=True)
    ]


def as_speech(
    stable: Sequence[Word] = (), tentative: Sequence[Word] = (), *, end: bool = False, arrived: float | None = None
) -> Speech:
    spans = tuple(word.span for word in (*stable, *tentative) if word.span)
    return Speech(
        stable=join_words([word.text for word in stable]),
        tentative=join_words([word.text for word in tentative]),
        end=end,
        spans=spans if len(spans) == len(stable) + len(tentative) else (),
        arrived=arrived,
    )


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))
