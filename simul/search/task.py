"""One sentence to search: what the models hear, and what its translation must hold."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simul.decoding.engine import Engine
from simul.decoding.memorising import spelled
from simul.decoding.sentence import Sentence
from simul.decoding.stream import MAX_WORDS
from simul.errors import SimulError
from simul.guidance.placing import ENDING
from simul.search.beam import Found
from simul.search.grid import NO_DIGIT, Phrase, missing
from simul.transcripts.segmentation import ends_sentence
from simul.transcripts.words import CLOSING, OPENING, split_words

MAX_PHRASES = 50


class Line(NamedTuple):
    source: str
    prefix: str = ""  # whole words that the translation begins with
    phrases: Sequence[str] = ()  # that it holds, as whole words

    def check(self) -> None:
        if isinstance(self.phrases, str):
            raise SimulError("phrases must be a list of phrases, not one text")
        given = " ".join([self.prefix, *self.phrases])
        if given.strip() and max(len(split_words(self.source)), len(given.split())) > MAX_WORDS:
            raise SimulError(f"with a prefix or phrases, a line may have {MAX_WORDS} words on each side")
        if len(self.phrases) > MAX_PHRASES:
            raise SimulError(f"a line may have {MAX_PHRASES} phrases at most")

    def sentences(self, language: str) -> Iterator[list[str]]:
        """At least one. A line with a prefix or phrases stays whole, since it is not known where they belong."""
        words, start = split_words(self.source), 0
        if not "".join([self.prefix, *self.phrases]).strip():
            for end, word in enumerate(words[:-1], 1):
                if ends_sentence(word, language) or end - start >= MAX_WORDS:
                    yield words[start:end]
                    start = end
        yield words[start:]


class Task:
    def __init__(self, engines: Sequence[Engine], words: list[str], line: Line, random: np.random.Generator) -> None:
        self.words, self.random = words, random
        self.sentences = [Sentence(engine.context, engine.window, guide=engines[0].guide) for engine in engines]
        for sentence in self.sentences:
            sentence.hear(words, complete=True)
        self.sentence = sentence = self.sentences[0]
        self.tokenizer = sentence.context.model.tokenizer
        self._spellings: dict[str, str] = {}
        self.prefix = self._tokens(line.prefix)
        self.whole_prefix = bool(self.prefix)  # its last word may not grow
        asked = [Phrase(self.masked(self._tokens(text))) for text in dict.fromkeys(line.phrases) if text.strip()]
        self.phrases = (*asked, *missing(self._own_phrases(), "\0".join(phrase.text for phrase in asked)))
        self.found: list[Found] = []

        if self.prefix or asked:
            return
        if sentence.steering and sentence.steering.recall.matches:
            self.found = [Found(sentence.steering.recall.matches[0].tokens[:-1].tolist(), [0.0], 0.0)]
        elif not sentence.translatable:
            self.found = [Found([], [0.0], 0.0)]

    @property
    def source(self) -> list[int]:
        return self.sentence.source[len(self.tokenizer.prompt) :]

    def missing(self, tokens: list[int]) -> tuple[Phrase, ...]:
        return missing(self.phrases, self.masked(tokens))

    def text(self, tokens: list[int]) -> str:
        if not (tokens or self.sentence.translatable):
            return " ".join(self.sentence.leftovers)
        return self.sentence.copies.restore(self.masked(tokens))

    def _own_phrases(self) -> list[Phrase]:
        """The glossary's terms, and the stand-ins."""
        terms = self.sentence.steering.placing.terms if self.sentence.steering else []
        return [Phrase(term, ENDING) for term in terms] + [
            Phrase(name, NO_DIGIT) for name in self.sentence.copies.unwritten
        ]

    def masked(self, tokens: list[int]) -> str:
        return " ".join(self.tokenizer.decode(tokens).split())

    def _tokens(self, text: str) -> list[int]:
        copies = self.sentence.copies
        names = {copies.originals[name]: name for name in copies.unwritten}
        words = [_with_stand_in(word, names) for word in text.split()]
        tokens = list(spelled(words, self.tokenizer, self._spellings))
        copies.originals |= {name: copies.restore(word) for name, word in self._spellings.items()}
        return tokens


def _with_stand_in(word: str, names: dict[str, str]) -> str:
    """A word that the source has too keeps its stand-in, or it would be written twice."""
    core = word if word in names else word.lstrip(OPENING).rstrip(CLOSING)
    return word.replace(core, names[core], 1) if core in names else word
