"""Required phrases, for grid beam search (Hokamp and Liu 2017).

A hypothesis's bank is the number of their tokens that it has written, and it may end only when that is all of them.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simul.guidance.placing import ENDING, capitalised
from simul.model.tokenizer import Tokenizer

NO_ENDING = re.compile(r"(?:\W.*)?")
NO_DIGIT = re.compile(r"(?:\D.*)?")


class Phrase(NamedTuple):
    text: str  # as the model spells it
    ending: re.Pattern[str] = NO_ENDING  # what may follow it

    @property
    def is_term(self) -> bool:
        """A glossary's term may take a capital as well as an ending."""
        return self.ending is ENDING


class Progress(NamedTuple):
    due: tuple[Phrase, ...]
    bank: int = 0
    rest: tuple[int, ...] = ()  # of the phrase that is being written
    ending: re.Pattern[str] | None = None  # what may follow the last phrase, until its word is over
    tail: str = ""  # what has followed it

    @property
    def is_done(self) -> bool:
        return not (self.due or self.rest)

    def forced(self, tokenizer: Tokenizer, first: bool) -> Iterator[tuple[int, Progress]]:
        """The tokens that continue or begin a phrase."""
        if self.rest:
            yield self.rest[0], self._replace(bank=self.bank + 1, rest=self.rest[1:])
            return
        for phrase in dict.fromkeys(self.due):
            tokens = tokenizer.encode_target(phrase.text)
            bank = self.bank + len(tokens)
            if first and phrase.is_term and tokenizer.spells(capitalised(phrase.text)):
                tokens = tokenizer.encode_target(capitalised(phrase.text))
            place = self.due.index(phrase)
            due = self.due[:place] + self.due[place + 1 :]
            yield tokens[0], Progress(due, bank - len(tokens) + 1, tuple(tokens[1:]), phrase.ending)

    def after(self, piece: str) -> Progress | None:
        """After a token of the model's own, or None if that would turn the last phrase into another word."""
        if self.ending is None:
            return self
        if not self.ending.fullmatch(tail := self.tail + piece):
            return None
        return self._replace(tail=tail) if tail.isalnum() else self._replace(ending=None, tail="")


def missing(phrases: Sequence[Phrase], text: str) -> tuple[Phrase, ...]:
    """Those that the text lacks. Each needs words of its own, and the longest chooses first."""
    absent = []
    for phrase in sorted(phrases, key=lambda phrase: -len(phrase.text)):
        places = re.finditer(rf"(?<!\w){re.escape(phrase.text)}", text, re.IGNORECASE * phrase.is_term)
        if found := next((found for found in places if phrase.ending.fullmatch(text, found.end())), None):
            text = f"{text[: found.start()]}\0{text[found.end() :]}"
        else:
            absent.append(phrase)
    return tuple(absent)
