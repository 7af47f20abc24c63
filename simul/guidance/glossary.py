"""A glossary, and finding its terms among the words heard."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from simul.errors import SimulError
from simul.transcripts.words import CLOSING, OPENING, join_words, split_words

MAX_TERMS, MAX_CHARACTERS = 100_000, 200
PLURALS = ("s", "es")
ATTACHED = re.compile(r"'s$|[-–—/]")  # what may follow a term within its last word
MIN_STEM = 4  # letters, so that "its" is no mention of "IT"


class Term(NamedTuple):
    source: str
    target: str = ""  # blank to leave it untranslated
    line: int = 0  # of its file


class Mention(NamedTuple):
    length: int  # in words
    before: str  # punctuation
    target: str
    after: str
    verbatim: bool
    term: str  # as the glossary spells its source


class Glossary:
    def __init__(self, terms: Iterable[Sequence[str] | Term]) -> None:
        """From (source, target) pairs. Two translations of one term are refused."""
        self._terms: dict[tuple[str, ...], Term] = {}
        self._beginnings: set[tuple[str, ...]] = set()
        for number, given in enumerate(terms, 1):
            source, target = (" ".join(text.split()) for text in (given[0], given[1]))
            self._add(Term(source, target or source, given.line if isinstance(given, Term) else number))

    def __len__(self) -> int:
        return len(self._terms)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return (term[:2] for term in self._terms.values())

    def undecided(self, words: Sequence[str]) -> int:
        """How many of the last words may be the start of a term that is still being said."""
        start = 0
        while start < len(words):
            mention, may_grow = self._longest(words, start)
            if may_grow:
                break
            start += mention.length if mention else 1
        return len(words) - start

    def mention(self, words: Sequence[str], start: int) -> Mention | None:
        """The longest one that begins at this word."""
        return self._longest(words, start)[0]

    def _add(self, term: Term) -> None:
        if max(len(term.source), len(term.target)) > MAX_CHARACTERS:
            raise SimulError(f"line {term.line}: a term may have {MAX_CHARACTERS} characters at most")
        if len(self._terms) >= MAX_TERMS:
            raise SimulError(f"a glossary may have {MAX_TERMS:,} terms at most")
        words = [_folded(word).lstrip(OPENING) for word in split_words(term.source)]
        if not words or not words[-1].rstrip(CLOSING):
            raise SimulError(f"line {term.line}: {term.target!r} has no source term")
        key = (*words[:-1], words[-1].rstrip(CLOSING))
        if (known := self._terms.setdefault(key, term)).target != term.target and not _both_kept(known, term):
            raise SimulError(
                f"lines {known.line} and {term.line} translate {term.source!r} differently: "
                f"{known.target!r} and {term.target!r}"
            )
        self._beginnings.update(key[:length] for length in range(1, len(key)))

    def _longest(self, words: Sequence[str], start: int) -> tuple[Mention | None, bool]:
        """The mention, and whether further words could make a longer one."""
        found, key = None, tuple[str, ...]()
        for end in range(start + 1, len(words) + 1):
            if len(words[end - 1]) > MAX_CHARACTERS:
                return found, False
            word = _folded(words[end - 1]).lstrip(OPENING)
            for stem, staying, plural in _stems(word.rstrip(CLOSING)):
                if term := self._terms.get((*key, stem)):
                    found = _mention(term, words[start:end], staying, plural)
                    break
            if (key := (*key, word)) not in self._beginnings:
                return found, False
        return found, True


class Overlay(Glossary):
    """Terms that win over those of a general glossary, unless it has a longer one. That glossary is not copied."""

    def __init__(self, terms: Iterable[Sequence[str]], general: Glossary) -> None:
        super().__init__(terms)
        self._general = general

    def _longest(self, words: Sequence[str], start: int) -> tuple[Mention | None, bool]:
        (own, may_grow), (general, also_may) = super()._longest(words, start), self._general._longest(words, start)
        return max(filter(None, (own, general)), key=lambda found: found.length, default=None), may_grow or also_may


def _folded(word: str) -> str:
    return unicodedata.normalize("NFC", word).casefold().replace("’", "'")


def _both_kept(*terms: Term) -> bool:
    return all(term.source == term.target for term in terms)


def _stems(word: str) -> Iterator[tuple[str, int, str]]:
    """What a word may be a form of: the stem, how many characters stay after the term, and a plural's ending."""
    yield word, 0, ""
    for ending in PLURALS:
        if word.endswith(ending) and len(word) - len(ending) >= MIN_STEM:
            yield word.removesuffix(ending), 0, ending
    for found in reversed(list(ATTACHED.finditer(word))):
        yield word[: found.start()], len(word) - found.start(), ""


def _mention(term: Term, words: Sequence[str], staying: int, plural: str) -> Mention:
    text, source = unicodedata.normalize("NFC", join_words(words)), term.source
    before, after = text.removesuffix(text.lstrip(OPENING)), text[len(text.rstrip(CLOSING)) - staying :]
    # The punctuation of Yahoo! and U.S. is the term's own.
    before = before.removesuffix(source.removesuffix(source.lstrip(OPENING)))
    after = after.removeprefix(source.removeprefix(source.rstrip(CLOSING)))
    verbatim = _folded(term.target) == _folded(source)
    return Mention(len(words), before, term.target + plural * verbatim, after, verbatim, source)
