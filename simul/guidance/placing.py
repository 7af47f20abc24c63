"""Writing each glossary term where the model turns to it.

Once it starts the term, or starts a word of its own while it attends to the mention, the rest of the term is forced.
"""

import re
from typing import NamedTuple

from simul.guidance.choice import SURE, Choice, Moment
from simul.model.tokenizer import SPACE, Tokenizer

# A term begins if its first token is this likely with this much attention on it, or a long word with more.
LIKELY, ATTENDED, FIXATED = 0.05, 0.25, 0.55
SHORT_WORD = 4  # letters: articles and prepositions attend to their noun too
ENDING = re.compile(r"(?:e[nrsm]?|ern|n|s|x|nen|ul|ului|le|lor|a|i|ii|ilor)?(?:\W.*)?")
JOINING = "([„“«\"'-/"  # a term follows these with no space


class _Wanted(NamedTuple):
    text: str
    source: slice  # its tokens


class Placing:
    """One sentence's mentions. It reads what is done from the target, since uncommitted tokens come and go."""

    def __init__(self, tokenizer: Tokenizer, end_token: int) -> None:
        self._tokenizer, self._end_token = tokenizer, end_token
        self._wanted: tuple[_Wanted, ...] = ()
        self._begun: tuple[tuple[int, list[int]], ...] = ()  # where in the target, and the term's tokens

    def __bool__(self) -> bool:
        return bool(self._wanted)

    @property
    def terms(self) -> list[str]:
        return [wanted.text for wanted in self._wanted]

    def expect(self, text: str, source: slice) -> None:
        self._wanted += (_Wanted(text, source),)

    def resume(self, target: list[int]) -> None:
        """Find the term that a restored target stops in the middle of."""
        for wanted in self._due(target):
            for tokens in map(self._tokenizer.encode_target, (wanted.text, capitalised(wanted.text))):
                if done := next((n for n in range(1, len(tokens)) if target[-n:] == tokens[:n]), 0):
                    self._begun = ((len(target) - done, tokens),)

    def steer(self, moment: Moment, choice: Choice) -> Choice:
        target = moment.target
        self._begun = tuple(begun for begun in self._begun if begun[0] < len(target))
        if self._begun:
            start, tokens = self._begun[-1]
            if (done := len(target) - start) < len(tokens):
                return Choice(self._inflected(tokens[done:], choice.token), 1.0)
        if (wanted := self._beginning(moment, choice.token)) is None:
            return choice
        self._begun += ((len(target), tokens := self._tokens(wanted.text, moment)),)
        return Choice(self._inflected(tokens, choice.token), SURE)

    def allows(self, target: list[int], token: int) -> bool:
        """A term may take an ending, but not grow into another word."""
        start, tokens = next((begun for begun in reversed(self._begun) if begun[0] < len(target)), (0, []))
        return not tokens or bool(ENDING.fullmatch(self._tokenizer.decode([*target[start + len(tokens) :], token])))

    def _inflected(self, remaining: list[int], chosen: int) -> int:
        """The term's next token, or the model's own if that is the last one with an ending."""
        rest, own = self._tokenizer.decode(remaining), self._tokenizer.decode([chosen])
        is_inflected = len(remaining) == 1 and own.startswith(rest) and ENDING.fullmatch(own.removeprefix(rest))
        return chosen if is_inflected else remaining[0]

    def _beginning(self, moment: Moment, token: int) -> _Wanted | None:
        piece = self._tokenizer.target_pieces[token]
        ending = token == self._end_token or piece in (".", "?", "!")
        if not (ending or piece.startswith(SPACE) or self._joins(moment)) or not (due := self._due(moment.target)):
            return None
        if ending:
            return due[0] if moment.complete else None
        letters = piece.removeprefix(SPACE).casefold()
        if letters and not letters[0].isalnum():
            return None
        for wanted in due:
            if len(letters) >= SHORT_WORD and wanted.text.casefold().startswith(letters):
                return wanted
        wanted = max(due, key=lambda wanted: moment.attention[wanted.source].sum())
        attention = moment.attention[wanted.source].sum()
        openings = {self._tokens(word, moment)[0] for word in wanted.text.split()}  # it may skip the first word
        if attention > ATTENDED and sum(map(moment.probability, openings)) > LIKELY:
            return wanted
        return wanted if attention > FIXATED and len(letters) > SHORT_WORD else None

    def _due(self, target: list[int]) -> list[_Wanted]:
        written, due = self._tokenizer.decode(target).casefold(), []
        for wanted in sorted(self._wanted, key=lambda wanted: -len(wanted.text)):
            written, count = re.subn(rf"(?<!\w){re.escape(wanted.text.casefold())}", "\0", written, count=1)
            due += [wanted] * (not count)
        return sorted(due, key=lambda wanted: wanted.source.start)

    def _joins(self, moment: Moment) -> bool:
        return moment.in_word and self._tokenizer.target_pieces[moment.target[-1]][-1] in JOINING

    def _tokens(self, text: str, moment: Moment) -> list[int]:
        tokenizer = self._tokenizer
        if self._joins(moment):
            joined = tokenizer.encode_target(f"({text}")[len(tokenizer.encode_target("(")) :]
            if tokenizer.decode(joined) == text:
                return joined
        if not moment.target and tokenizer.spells(capitalised(text)):
            text = capitalised(text)
        return tokenizer.encode_target(text)


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:] if text.split()[0].islower() else text
