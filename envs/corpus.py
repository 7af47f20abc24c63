"""The sentences that episodes are drawn from."""

from collections.abc import Sequence
from pathlib import Path

from simul.decoding.engine import Engine
from simul.decoding.lines import translate_whole
from simul.decoding.stream import MAX_WORDS
from simul.errors import SimulError
from simul.files import DEMO_TALK, check_aligned, read_lines
from simul.transcripts.words import split_words

type Text = str | Path | Sequence[str]  # a file, or its lines


class Corpus:
    """Blank lines and lines too long for one segment are left out.

    Where there is no reference, the model's own whole-sentence translation stands in, made when first needed.
    """

    def __init__(self, engine: Engine, source: Text | None = None, reference: Text | None = None) -> None:
        if source is None and reference is not None:
            raise SimulError("a reference needs its source")
        sources = _lines(DEMO_TALK if source is None else source)
        references = [] if reference is None else _lines(reference)
        if reference is not None:
            check_aligned(sources, references)
        kept = [number for number, line in enumerate(sources) if 0 < len(split_words(line)) <= MAX_WORDS]
        if not kept:
            raise SimulError(f"the source has no line of 1 to {MAX_WORDS} words")
        self.sources = [sources[number] for number in kept]
        self._references = {
            place: references[number] for place, number in enumerate(kept) if references and references[number]
        }
        self._engine = engine

    def __len__(self) -> int:
        return len(self.sources)

    def references(self, numbers: Sequence[int]) -> list[str]:
        missing = sorted(set(numbers) - self._references.keys())
        translations = translate_whole(self._engine, [self.sources[number] for number in missing])
        self._references.update(zip(missing, translations, strict=True))
        return [self._references[number] for number in numbers]


def _lines(text: Text) -> list[str]:
    return read_lines(text) if isinstance(text, str | Path) else [" ".join(line.split()) for line in text]
