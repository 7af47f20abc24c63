"""Test sets of whole talks: each is heard as one unbroken stream, and scored sentence by sentence."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, batched, groupby
from pathlib import Path
from typing import NamedTuple

from simul.decoding.engine import Engine
from simul.decoding.policy import Policy
from simul.decoding.stream import WIDTH, Stream, Update
from simul.errors import SimulError
from simul.evaluation.alignment import align, check_talk_length
from simul.evaluation.instances import Instance
from simul.files import read_lines
from simul.transcripts.words import split_words


class Talk(NamedTuple):
    sentences: list[list[str]]  # the source words of each reference
    references: list[str]

    @property
    def words(self) -> list[str]:
        return [word for sentence in self.sentences for word in sentence]


def read_talks(docids: Path, sources: Sequence[str], references: Sequence[str]) -> list[Talk]:
    """Each line of `docids` names the talk of that line of the test set. A talk's lines are adjacent."""
    names = read_lines(docids)
    if len(names) < len(sources) or any(names[len(sources) :]):
        raise SimulError(f"{docids} has {len(names)} lines, but the test set has {len(sources)}")
    talks: dict[str, Talk] = {}
    for name, group in groupby(range(len(sources)), names.__getitem__):
        lines = list(group)
        if not name and not any(sources[line] or references[line] for line in lines):
            continue
        if not name or name in talks:
            problem = f"talk {name} comes back after another talk" if name else "there is no talk's name"
            raise SimulError(f"{docids}, line {lines[0] + 1}: {problem}")
        talk = talks[name] = Talk([split_words(sources[n]) for n in lines], [references[n] for n in lines])
        check_talk_length(f"talk {name}", talk.words, talk.references)
    return list(talks.values())


def stream_talks(engine: Engine, policy: Policy, lag: float, talks: Sequence[Sequence[str]]) -> Iterator[list[Update]]:
    """The updates that each talk's words give. The segments of all the talks share a batch."""
    for some in batched(talks, WIDTH, strict=False):
        updates: dict[Stream, list[Update]] = {}
        for words in some:
            stream = Stream(engine, policy, lag, "auto", tentative=False)
            for number, word in enumerate(words, 1):
                stream.feed(word, end=number == len(words))
            updates[stream] = []
        going = list(updates)
        while batches := {stream: batch for stream in going if (batch := stream.batch(WIDTH // len(going)))}:
            engine.step([segment for batch in batches.values() for segment in batch], policy)
            going = list(batches)
            for stream in going:
                updates[stream] += stream.updates()
        yield from updates.values()


def stamp_words[T](pieces: Iterable[tuple[str, T]]) -> tuple[list[str], list[T]]:
    """The words of text that came in stamped pieces, and the stamp of each word's last character."""
    texts: list[str] = []
    stamps: list[T] = []
    for text, stamp in pieces:
        if text[:1].strip() and stamps:
            stamps.pop()
        stamps += [stamp] * len(text.split())
        texts.append(text)
    return "".join(texts).split(), stamps


def resegment(talk: Talk, words: Sequence[str], delays: Sequence[int], shares: Sequence[slice]) -> list[Instance]:
    """An instance for each reference and its share of the words. Delays then count from its sentence's start."""
    *starts, length = accumulate(map(len, talk.sentences), initial=0)
    return [
        Instance(
            " ".join(sentence),
            " ".join(words[share]),
            reference,
            tuple(delay - start for delay in delays[share]),
            talk_end=length - start,
        )
        for sentence, reference, share, start in zip(talk.sentences, talk.references, shares, starts, strict=True)
    ]


def translate_talks(engine: Engine, talks: Sequence[Talk], policy: Policy, lag: float) -> Iterator[Instance]:
    for talk, updates in zip(talks, stream_talks(engine, policy, lag, [talk.words for talk in talks]), strict=True):
        words, delays = stamp_words((update.stable, update.heard) for update in updates)
        yield from resegment(talk, words, delays, align(words, talk.references))
