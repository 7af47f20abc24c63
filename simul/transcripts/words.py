"""What counts as a word: whatever whitespace separates, but one character in Chinese and Japanese."""

import re
from collections.abc import Sequence

UNSPACED = "\u2e80-\u2fdf\u3005-\u3007\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f"
UNSPACED += "\U00020000-\U000323af"
WIDE_CLOSING = "、。，．：；！？）］｝」』】〕〉》”’…"
OPENING, CLOSING = "([\"'“‘„«¿¡", ")]\"'“»«.,;:!?" + WIDE_CLOSING  # the punctuation around a word
# A character keeps the marks that close it, as a spaced word does.
WORD = re.compile(rf"[{UNSPACED}][{WIDE_CLOSING}\u3099\u309a]*+|[^\s{UNSPACED}]++")
IS_UNSPACED = re.compile(rf"[{UNSPACED}]")


def split_words(text: str) -> list[str]:
    return WORD.findall(text)


def needs_space(before: str, word: str) -> bool:
    return not (word in (".", "?") or IS_UNSPACED.match(before) or IS_UNSPACED.match(word))


def join_words(words: Sequence[str]) -> str:
    return "".join(" " * (n > 0 and needs_space(words[n - 1], word)) + word for n, word in enumerate(words))
