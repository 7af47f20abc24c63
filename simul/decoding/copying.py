"""Copying through what the vocabulary cannot spell.

The model hears a stand-in such as X1, which translation models pass through unchanged, and the original
replaces it in the output.
"""

import re
import unicodedata

from simul.model.tokenizer import Tokenizer
from simul.transcripts.words import CLOSING, IS_UNSPACED, OPENING

MAX_CHARACTERS = 200
MAX_TOKENS = 24

STAND_IN = re.compile(r"\bX\d+")
# Addresses would be translated piece by piece, and sentencepiece would turn x² into x2.
VERBATIM = re.compile(rf"://|^\W*www\.|\w@\w|\w\.(?:com|org|net|io|edu|gov)\b|[²³¹¼-¾⁰-₟™]|{STAND_IN.pattern}")
SYMBOLS = re.compile(r"([^\w\x00-\xff‐-‧€]+)(?=(\w?))")  # emoji and the like, and the letter after them
APOSTROPHE = re.compile(r"(?<=[^\W\d])[´`ʼ](?=[^\W\d])")
UNSPACED_SCRIPTS = "\u0e00"  # from Thai on, a run of letters may be a whole phrase

# T5 obeys its task prefixes even inside the text that it should translate.
TRANSLATION_TASK = re.compile(r"\b[Tt]ranslate English to [A-Z]\w+\W?$")
OTHER_TASK = re.compile(r"\b(?:summarize|(?i:cola|sst2|stsb|mrpc|rte|[mq]nli|qqp) \w+):$")


class Copies:
    """The stand-ins of one sentence."""

    __slots__ = ("growing", "originals", "recent", "unwritten")

    def __init__(self) -> None:
        self.originals: dict[str, str] = {}
        self.unwritten: list[str] = []
        self.recent = ""  # the end of what has been heard
        self.growing = ""  # the stand-in that the next character would join

    def hear(self, word: str, tokenizer: Tokenizer) -> str:
        """As `mask`, but a run of Chinese or Japanese characters shares a stand-in, so that it stays one word."""
        if not IS_UNSPACED.match(word) or is_spellable(word, tokenizer):
            self.growing = ""
            return self.mask(word, tokenizer)
        if self.growing:
            self.originals[self.growing] += word
            return " "
        masked = self.mask(word, tokenizer)
        self.growing = masked if masked in self.originals else ""
        return masked

    def mask(self, word: str, tokenizer: Tokenizer) -> str:
        """The word as the model should hear it."""
        word = unicodedata.normalize("NFC", word) if len(word) <= MAX_CHARACTERS else word
        if word == "translate" and not self.recent:
            word = word.capitalize()
        self.recent = f"{self.recent} {word}"[-60:]
        if tokenizer.takes_instructions and TRANSLATION_TASK.search(self.recent):
            return self._mask_core(word, tokenizer).replace(":", ";")
        if tokenizer.takes_instructions and word.endswith(":") and OTHER_TASK.search(self.recent):
            word = f"{word[:-1]},"
        if is_spellable(word, tokenizer):
            return word
        if is_spellable(plain := APOSTROPHE.sub("'", word), tokenizer):
            return plain
        if is_spellable(SYMBOLS.sub(" ", word), tokenizer):
            # Without the spaces, a digit after the symbols would run into the stand-in's number.
            return SYMBOLS.sub(lambda run: f" {self.stand_in(run[1])}{' ' * len(run[2])}", word).lstrip()
        return self._mask_core(word, tokenizer)

    def restore(self, text: str) -> str:
        if not self.originals:
            return text
        return STAND_IN.sub(lambda found: self.originals.get(found[0], found[0]), text)

    def mark_written(self, text: str) -> None:
        if self.unwritten:
            written = STAND_IN.findall(text)
            self.unwritten = [name for name in self.unwritten if name not in written]

    def _mask_core(self, word: str, tokenizer: Tokenizer) -> str:
        """Replace the word, but for the punctuation around it."""
        rest = word.lstrip(OPENING)
        core = rest.rstrip(CLOSING).removesuffix("'s").removesuffix("’s")
        before, after = word[: len(word) - len(rest)], rest[len(core) :]
        if not core or not is_spellable(f"{before}x{after}", tokenizer):
            return self.stand_in(word)
        return before + self.stand_in(core) + after

    def stand_in(self, original: str) -> str:
        name, self.growing = f"X{len(self.originals) + 1}", ""
        self.originals[name] = original
        self.unwritten.append(name)
        return name


def is_spellable(word: str, tokenizer: Tokenizer) -> bool:
    if len(word) > MAX_CHARACTERS or VERBATIM.search(word):
        return False
    tokens = tokenizer.encode_word(word)
    return tokenizer.unknown not in tokens and (len(tokens) <= MAX_TOKENS or max(word) >= UNSPACED_SCRIPTS)


def is_translatable(masked_word: str) -> bool:
    return any(map(str.isalpha, STAND_IN.sub("", masked_word)))
