"""The text that the built-in packs are trained on, mixed from the openly licensed corpora."""

from collections.abc import Iterable
from pathlib import Path

from simul.files import read_aligned, read_lines

PARALLEL = ("dialogue", "europarl", "ntrex-flores", "tatoeba")
ENGLISH_ONLY = ("speeches", "tutorials")
HELD_OUT = 6  # every sixth line is kept from adapters: a policy must learn how the model does on new text
SHORT, LONG = 11, 45  # words. A shorter line offers a policy few choices; a longer one is slow

type Pairs = list[tuple[str, str]]


def pairs(folder: Path, name: str) -> Pairs:
    return list(zip(*read_aligned(folder / f"{name}.en", folder / f"{name}.de"), strict=True))


def open_pairs(data: Path, held_out: bool | None = None, tatoeba_words: int = 7) -> Pairs:
    """Tatoeba's many tiny sentences would drown the rest, so only those of `tatoeba_words` or more are taken."""
    return [
        pair
        for name in PARALLEL
        for number, pair in enumerate(pairs(data / "train" / "open", name))
        if held_out in (None, number % HELD_OUT == 0)
        and len(pair[0].split()) >= (tatoeba_words if name == "tatoeba" else 1)
    ]


def write_text(data: Path, work: Path) -> None:
    """parallel.* for `simul adapt`, sample.en for the policies, and dev.* for their dials."""
    work.mkdir(parents=True, exist_ok=True)
    parallel = open_pairs(data, held_out=False, tatoeba_words=9)
    _write(work / "parallel", [pair for pair in parallel if len(pair[0].split()) <= LONG])
    lines = [english for english, _ in open_pairs(data, held_out=True)]
    for name in ENGLISH_ONLY:
        lines += filter(None, read_lines(data / "train" / "open" / f"{name}.en")[::HELD_OUT])
    lengths = [len(line.split()) for line in lines]
    sample = [lines[n] for n, words in enumerate(lengths) if words <= LONG and (words >= SHORT or n % 5 == 0)]
    _write_lines(work / "sample.en", sample)
    # Talks and news both go into the dev text, so that the dial is true between them.
    _write(work / "dev", pairs(data / "dev", "ted2010") + pairs(data / "dev", "news2013")[::6])


def _write(stem: Path, text: Pairs) -> None:
    for language, lines in zip(("en", "de"), zip(*text, strict=True), strict=True):
        _write_lines(stem.with_suffix(f".{language}"), lines)


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
