"""What glossaries and corrections gain and cost, at lag 3.

python -m benchmarks.guidance DATA terms repeats halves speed
"""

import copy
import re
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import batched, product
from pathlib import Path
from random import Random

from benchmarks.report import Row, Table
from benchmarks.scoring import scored
from benchmarks.stream import through_python
from benchmarks.timing import interleaved, ratio
from benchmarks.updates import quarters, talks
from recipes.text import pairs
from simul.api import Translator, load
from simul.decoding.tables import cached_memories
from simul.files import read_lines
from simul.guidance import table
from simul.guidance.corrections import Pair
from simul.guidance.glossary import Glossary
from simul.guidance.guide import Guide

STORED, MANY = 600, 10_000
FIRST_HALVES, SECOND_HALVES = (
    ("Wolken", "Zauber", "Kiesel", "Nebel", "Funken", "Anker"),
    ("werk", "kunde", "stück", "gabe", "bild", "lauf", "feld", "kraft", "zeug", "spur"),
)


def guided(plain: Translator, guide: Guide) -> Translator:
    engine = copy.copy(plain.engine)
    engine.guide = guide
    return Translator(engine, plain.policy, plain.lag)


def remembering(plain: Translator, corrections: Sequence[Pair]) -> Translator:
    return guided(plain, Guide(tables=(table.Table(cached_memories(plain.engine.context, corrections)),)))


def score(translator: Translator, lines: Sequence[Pair]) -> tuple[Row, list[str]]:
    return scored(translator, *zip(*lines, strict=True))


def reference_terms(lines: Sequence[Pair]) -> dict[str, str]:
    """English nouns, each with the German noun that is most often in the same lines, by Dice's coefficient."""
    english = [set(re.findall(r"\b[a-z]{5,}\b", source)) for source, _ in lines]
    german = [set(re.findall(r"(?<=\w )[A-ZÄÖÜ]\w{3,}", reference)) for _, reference in lines]
    counts = Counter(word for words in english + german for word in words)
    together = Counter(pair for both in zip(english, german, strict=True) for pair in product(*both))
    terms: dict[str, str] = {}
    for (source, target), count in sorted(together.items(), key=lambda item: (-item[1], item[0])):
        if count >= 3 and 2 * count / (counts[source] + counts[target]) >= 0.7 and target not in terms.values():
            terms.setdefault(source, target)
    return terms


def terms(plain: Translator, data: Path) -> Iterator[Row]:
    lines = pairs(data / "test", "ted2013")
    real = reference_terms(lines)
    always = {
        source: target
        for source, target in real.items()
        if all(target in line[1] for line in lines if _mentions(Glossary([(source, target)]), line[0]))
    }
    invented = dict(zip(real, map("".join, product(FIRST_HALVES, SECOND_HALVES)), strict=False))
    lines = [line for line in lines if _mentions(Glossary(real.items()), line[0])]
    yield {"glossary": "none", "lines": len(lines), **score(plain, lines)[0]}
    for name, entries in ("usual in the references", real), ("always in them", always), ("invented", invented):
        row, texts = score(guided(plain, Guide(glossary := Glossary(entries.items()))), lines)
        counts = [
            (wanted, text.lower().count(term.lower()))
            for (source, _), text in zip(lines, texts, strict=True)
            for term, wanted in _mentions(glossary, source).items()
        ]
        mentions = sum(wanted for wanted, _ in counts)
        row |= {"% kept": 100 * sum(map(min, counts)) / mentions, "doubled": sum(n > wanted for wanted, n in counts)}
        yield {"glossary": name, "terms": len(glossary), "mentions": mentions, **row}


def _mentions(glossary: Glossary, line: str) -> Counter[str]:
    words = line.split()
    return Counter(found.target for place in range(len(words)) if (found := glossary.mention(words, place)))


def repeats(plain: Translator, data: Path) -> Iterator[Row]:
    stored = pairs(data / "test", "ted2014")[:STORED]
    row, texts = score(remembering(plain, stored), again := stored[::3])
    same = sum(text == reference for text, (_, reference) in zip(texts, again, strict=True))
    yield {"stored": len(stored), "spoken again": len(again), "% word for word": 100 * same / len(again), **row}


def halves(plain: Translator, data: Path) -> Iterator[Row]:
    first, second = quarters(talks(data), 0, 2), quarters(talks(data), 2, 4)
    for name, lines in ("second halves", second), ("news", pairs(data / "test", "news2014")[::6]):
        for corrections, translator in (0, plain), (len(first), remembering(plain, first)):
            yield {"text": name, "corrections": corrections, **score(translator, lines)[0]}


def speed(plain: Translator, data: Path) -> Iterator[Row]:
    stored = pairs(data / "train" / "research", "ted")[:MANY]
    words = [source.lower().split() for source, _ in stored]
    phrases = {
        " ".join(line[n : n + 2]) for line in words for n in range(len(line) - 1) if "".join(line[n : n + 2]).isalpha()
    }
    glossary = Glossary((phrase, "Begriff") for phrase in Random(0).sample(sorted(phrases), MANY))
    systems = {"none": plain, "terms": guided(plain, Guide(glossary)), "corrections": remembering(plain, stored)}
    samples = batched(read_lines(data / "test" / "ted2014.en")[::30], 3, strict=False)
    laps = interleaved({name: through_python(translator) for name, translator in systems.items()}, samples)
    seconds = {name: [lap.seconds for lap in own] for name, own in laps.items()}
    for name in "terms", "corrections":
        yield {f"{MANY:,}": name, "time, as a multiple": ratio(seconds[name], seconds["none"]).wall}


PARTS: dict[str, Callable[[Translator, Path], Iterator[Row]]] = {f.__name__: f for f in (terms, repeats, halves, speed)}

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds test and train/research")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    options, translator = parser.parse_args(), load()
    for part in options.parts:
        print(Table(part, list(PARTS[part](translator, options.data))), end="\n\n", flush=True)
