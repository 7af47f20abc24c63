"""Plain text as speech, from pieces that may end anywhere."""

import re

from simul.transcripts.speech import Speech
from simul.transcripts.words import IS_UNSPACED, split_words

TOKEN = re.compile(r"\S+|\n|[^\S\n]+")


class Cutter:
    """A word is whole when whitespace follows it, or in Chinese and Japanese the next character.

    With `by_lines`, a line's last word comes together with the line's end. Spaces may stand between the two, so
    there a whole word waits for what follows it, or for `release`.
    """

    def __init__(self, by_lines: bool) -> None:
        self._by_lines = by_lines
        self._word: list[str] = []  # in pieces, so that a very long one is copied only once
        self._word_is_whole = False
        self._inside_line = False

    def add(self, text: str | Speech) -> list[Speech]:
        if isinstance(text, Speech):  # a recogniser has cut it
            return [text]
        speeches = []
        for token in TOKEN.findall(text):
            self._inside_line = token != "\n"
            if not token.isspace():
                speeches += self.release() + self._extend(token)
            elif self._by_lines and self._inside_line:
                self._word_is_whole = True
            elif self._word or self._by_lines:
                speeches += self.cut(end=self._by_lines)
        return speeches

    def release(self) -> list[Speech]:
        """The word that waits to learn whether it ends its line."""
        return self.cut() if self._word_is_whole else []

    def close(self) -> list[Speech]:
        return self.cut(end=self._by_lines and self._inside_line)

    def cut(self, end: bool = False) -> list[Speech]:
        """All that is held back, whole or not."""
        word, self._word, self._word_is_whole = "".join(self._word), [], False
        return [Speech(word, end=end)] if word or end else []

    def _extend(self, token: str) -> list[Speech]:
        self._word.append(token)
        if not (IS_UNSPACED.search(token) or IS_UNSPACED.match(self._word[0])):
            return []
        *whole, last = split_words("".join(self._word))
        self._word = [last]
        return [Speech(word) for word in whole]
