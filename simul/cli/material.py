"""What `simul eval` translates: sentences, whole talks, or a recogniser's timed output."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from simul.decoding.engine import Engine
from simul.decoding.lines import translate_lines
from simul.decoding.policy import Policy
from simul.evaluation.instances import Instance
from simul.evaluation.locating import locate_references
from simul.evaluation.recordings import read_recording, translate_recording, without_tentative
from simul.evaluation.talks import read_talks, translate_talks
from simul.files import read_aligned, read_lines
from simul.transcripts.words import split_words

STABLE_ONLY = " (stable only)"

type Translate = Callable[[Policy, float], Iterable[Instance]]
"""Translates the test set under a policy at a lag, and gives an instance for each reference."""


class Material(NamedTuple):
    size: int  # references
    origin: dict[str, str]  # its part of the signature
    prepare: Callable[[Engine], dict[str, Translate]]  # by what each way of hearing it adds to a policy's name


def text_material(source: Path, reference: Path, docids: Path | None) -> Material:
    sources, references = read_aligned(source, reference)
    origin = _describe(source, sources, references)
    if docids is None:
        return Material(len(references), origin, lambda engine: {"": partial(_by_line, engine, sources, references)})
    talks = read_talks(docids, sources, references)
    origin["talks"] = str(len(talks))
    return Material(len(references), origin, lambda engine: {"": partial(translate_talks, engine, talks)})


def timed_material(source: Path, format: str, reference: Path, with_stable_only: bool) -> Material:
    references = [line for line in read_lines(reference) if line]
    recording = read_recording(source, format, references)
    recordings = {"": recording}
    if with_stable_only:
        recordings[STABLE_ONLY] = recording._replace(events=list(without_tentative(recording.events)))

    def prepare(engine: Engine) -> dict[str, Translate]:
        talk = locate_references(engine, recording.words, references)
        return {suffix: partial(translate_recording, engine, heard, talk) for suffix, heard in recordings.items()}

    return Material(len(references), _describe(source, recording.words, references) | {"from": format}, prepare)


def _by_line(
    engine: Engine, sources: Sequence[str], references: Sequence[str], policy: Policy, lag: float
) -> Iterator[Instance]:
    translations = translate_lines(engine, policy, lag, sources)
    for source, (text, delays), reference in zip(sources, translations, references, strict=True):
        yield Instance(" ".join(split_words(source)), text, reference, delays)


def _describe(source: Path, texts: Sequence[str], references: Sequence[str]) -> dict[str, str]:
    digest = hashlib.sha256("\n".join([*texts, *references]).encode()).hexdigest()
    return {"data": f"{source.name}@{digest[:8]}", "sentences": str(len(references))}
