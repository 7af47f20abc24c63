"""The text that the built-in packs are trained on, mixed from the openly licensed corpora."""

from collections.abc import Iterable
from pathlib import Path

from simul.files import read_aligned, read_lines

PARALLEL = ("dialogue", "europarl", "ntrex-flores", "tatoeba")
ENGLISH_ONLY = ("speeches", "tutorials")
HELD_OUT = 6  # every sixth line is kept from adapters: a policy must learn how the model does on new text
SHORT, LONG = 11, 45  # words. A shorter line offers a policy few choices; a longer one is slow

type Pairs = list[tuple[str, str]]


def pairs(folder: Path, name: str, language: str = "de") -> Pairs:
    return list(zip(*read_aligned(folder / f"{name}.en", folder / f"{name}.{language}"), strict=True))


def open_pairs(data: Path, held_out: bool | None = None, tatoeba_words: int = 7) -> Pairs:
    """Tatoeba's many tiny sentences would drown the rest, so only those of `tatoeba_words` or more are taken."""
    return [
        pair
        for name in PARALLEL
        for pair in _share(pairs(data / "train" / "open", name), held_out)
        if len(pair[0].split()) >= (tatoeba_words if name == "tatoeba" else 1)
    ]


def english_only(data: Path, held_out: bool) -> list[str]:
    files = (data / "train" / "open" / f"{name}.en" for name in ENGLISH_ONLY)
    return [line for file in files for line in _share(read_lines(file), held_out) if line]


def write_text(data: Path, work: Path) -> None:
    """parallel.*, all.en and half.en for `simul adapt`, sample.* for the policies, and dev-*.* for their dials."""
    work.mkdir(parents=True, exist_ok=True)
    parallel = open_pairs(data, held_out=False)
    write_pairs(work / "parallel", parallel)
    alone = english_only(data, held_out=False)
    everything = [english for english, _ in parallel] + alone
    for name, lines in ("alone", alone), ("all", everything), ("half", everything[::2]):
        _write_lines(work / f"{name}.en", lines)
    english, german = zip(*open_pairs(data, held_out=True), strict=True)
    _write_lines(work / "sample.en", _sample([*english, *english_only(data, held_out=True)]))
    _write_lines(work / "sample.de", _sample(german))
    # Talks and news both go into the dev text, so that the dial is true between them.
    dev = data / "dev"
    write_pairs(work / "dev-de", pairs(dev, "ted2010") + pairs(dev, "news2013")[::12])
    write_pairs(work / "dev-fr", pairs(dev, "news2014-enfr", "fr"), "fr")
    write_pairs(work / "dev-ro", pairs(dev, "news2016-enro", "ro"), "ro")


def write_pairs(stem: Path, text: Pairs, language: str = "de") -> None:
    for suffix, lines in zip(("en", language), zip(*text, strict=True), strict=True):
        _write_lines(stem.with_suffix(f".{suffix}"), lines)


def _share[T](lines: list[T], held_out: bool | None) -> list[T]:
    return [line for number, line in enumerate(lines) if held_out in (None, number % HELD_OUT == 0)]


def _sample(lines: Iterable[str]) -> list[str]:
    counted = ((number, line, len(line.split())) for number, line in enumerate(lines))
    return [line for number, line, words in counted if words <= LONG and (words >= SHORT or number % 5 == 0)]


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
