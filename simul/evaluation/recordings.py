"""A recogniser's timed output as a test set: lag in seconds, and flicker."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from simul.decoding.engine import Engine
from simul.decoding.policy import Policy
from simul.decoding.stream import Stream
from simul.errors import SimulError
from simul.evaluation.alignment import align, check_talk_length
from simul.evaluation.instances import Instance, Timing
from simul.evaluation.talks import Talk, resegment, stamp_words
from simul.transcripts.formats import read_speech
from simul.transcripts.playback import Pause, play
from simul.transcripts.speech import Speech
from simul.transcripts.words import split_words


class Recording(NamedTuple):
    events: list[Speech | Pause]
    words: list[str]  # as the recogniser left them
    spans: list[tuple[float, float]]
    references: list[str]


class Moment(NamedTuple):
    """What an event did to the output."""

    stable: str
    erased: int
    time: float
    elapsed: float  # when the computer had dealt with it


def read_recording(path: Path, format: str, references: list[str]) -> Recording:
    speeches = list(read_speech(path, format))
    if not any(speech.stable and speech.spans for speech in speeches):
        raise SimulError(f"{path} holds no words with times")
    if not any(references):
        raise SimulError("the reference holds no sentences")
    events, words, spans = list(play(speeches)), list[str](), list[tuple[float, float]]()
    for event in events:
        if isinstance(event, Speech):
            words += (stable := split_words(event.stable))
            spans += event.spans[: len(stable)]
    check_talk_length(str(path), words, references)
    return Recording(events, words, spans, references)


def without_tentative(events: Iterable[Speech | Pause]) -> Iterator[Speech | Pause]:
    """What waiting for the recogniser gives. While it holds words back, a pause would cut in the wrong place."""
    holds_back = False
    for event in events:
        if isinstance(event, Speech):
            holds_back = bool(event.tentative)
            yield event._replace(tentative="")
        elif not holds_back:
            yield event


def translate_recording(
    engine: Engine, recording: Recording, talk: Talk, policy: Policy, lag: float
) -> Iterator[Instance]:
    moments = list(_perform(Stream(engine, policy, lag), recording.events))
    words, stamps = stamp_words((moment.stable, number) for number, moment in enumerate(moments))
    ends = list(accumulate((end for _, end in recording.spans), max))
    shares = align(words, talk.references)
    instances = resegment(talk, words, [bisect_right(ends, moments[stamp].time) for stamp in stamps], shares)
    # What is erased counts against the next word to become stable, or else the last.
    erased_by = [0, *accumulate(moment.erased for moment in moments)]
    erased_before = [0, *(erased_by[stamp + 1] for stamp in stamps[:-1]), erased_by[-1]]
    bounds = pairwise(accumulate(map(len, talk.sentences), initial=0))
    for instance, share, (first, last) in zip(instances, shares, bounds, strict=True):
        start = recording.spans[first][0] if first < len(ends) else ends[-1]
        written = [moments[stamp] for stamp in stamps[share]]
        timing = Timing(
            duration=ends[last - 1] - start if last > first else 0,
            talk_end=ends[-1] - start,
            delays=tuple(moment.time - start for moment in written),
            elapsed=tuple(moment.elapsed - start for moment in written),
            erased=erased_before[share.stop] - erased_before[share.start],
        )
        yield replace(instance, timing=timing)


def _perform(stream: Stream, events: Sequence[Speech | Pause]) -> Iterator[Moment]:
    """One event at a time, as when live. An event that comes while the computer is busy waits its turn."""
    tentative, time, elapsed = "", 0.0, 0.0
    for event in [*events, Pause(0)]:
        time = max(time, event.arrived or 0)
        began = perf_counter()
        updates = (
            stream.close() if isinstance(event, Pause) else stream.send(event.stable, event.tentative, end=event.end)
        )
        elapsed = max(elapsed, time) + perf_counter() - began
        stable = "".join(update.stable for update in updates)
        before, tentative = tentative, updates[-1].tentative if updates else tentative
        yield Moment(stable, erasure(before, stable + tentative), time, elapsed)


def erasure(before: str, after: str) -> int:
    """How many words of `before` must be deleted, whole or in part, from its end to make `after` by appending."""
    kept = next((n for n, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), len(after))
    return len(before[kept:].split())
