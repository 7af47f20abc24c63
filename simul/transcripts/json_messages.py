"""A recogniser's JSON messages, each as soon as it is complete: one a line, pretty-printed, or in an array."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec

from simul.transcripts.incoming import BadLine

type Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e10)]

TOKEN = re.compile(r'\\.|[{}\[\]"\n]|[^{}\[\]"\n\\]++|\\')
LARGEST = 2**26  # characters in one message; Whisper's JSON for an hour of speech has about 2**20
DEEPEST = 32


def read_messages[T](pieces: Iterable[str], shape: type[T], format: str) -> Iterator[tuple[int, T]]:
    """Each message, and the line on which it starts."""
    for number, text in _Framer().objects(pieces):
        try:
            # Unlike msgspec's parser, this one gives a line number, and accepts the NaN that Whisper may write.
            message = msgspec.convert(json.loads(text), shape, strict=False)
            msgspec.json.encode(message)  # fails on half a surrogate pair, which `json` lets through
        except UnicodeEncodeError:
            raise BadLine(number, "the text is not valid Unicode") from None
        except json.JSONDecodeError as error:
            raise BadLine(number + error.lineno - 1, f"this is not valid JSON: {error.msg}") from None
        except ValueError as error:
            raise BadLine(number, f"this is not in the {format} format: {error}") from None
        yield number, message


class _Framer:
    """Finds where each outermost object ends, in one pass."""

    def __init__(self) -> None:
        self._line = self._first_line = 1
        self._tokens: list[str] = []
        self._size = self._arrays = 0  # of the open object; arrays open around it
        self._brackets: list[str] = []
        self._in_string = False
        self._last = ""  # the last character outside strings that is not whitespace

    def objects(self, pieces: Iterable[str]) -> Iterator[tuple[int, str]]:
        escape = ""
        for piece in pieces:
            tokens = TOKEN.findall(escape + piece)
            escape = tokens.pop() if tokens[-1:] == ["\\"] else ""
            for token in tokens:
                if self._brackets or token == "{":
                    self._inside(token)
                    if not self._brackets:
                        yield self._first_line, "".join(self._tokens)
                else:
                    self._between(token)
                self._line += token == "\n"
        if self._brackets or self._arrays or escape:
            raise BadLine(self._first_line if self._brackets else self._line, "the JSON is cut short")

    def _between(self, token: str) -> None:
        self._arrays += (token == "[") - (token == "]")
        if token.strip("[], \t\n\ufeff") or not 0 <= self._arrays <= DEEPEST:
            raise BadLine(self._line, "expected a JSON object")

    def _inside(self, token: str) -> None:
        if not self._brackets:
            self._tokens, self._size, self._first_line = [], 0, self._line
        self._tokens.append(token)
        self._size += len(token)
        if self._size > LARGEST:
            raise BadLine(self._first_line, f"the message has over {LARGEST:,} characters")
        if self._in_string and token == "\n":
            raise BadLine(self._line, "the JSON is cut short")
        if token == '"':
            self._in_string = not self._in_string
        if not self._in_string:
            self._follow(token)

    def _follow(self, token: str) -> None:
        # Without this check, a message that was cut short would swallow the rest of a live stream.
        if token == "{" and self._brackets and self._last not in (":" if self._brackets[-1] == "{" else "[,"):
            raise BadLine(self._first_line, "the JSON is cut short")
        if token in ("{", "["):
            self._brackets.append(token)
        elif token in ("}", "]"):
            self._brackets.pop()
        if len(self._brackets) > DEEPEST:
            raise BadLine(self._line, f"the JSON is nested over {DEEPEST} deep")
        self._last = token.rstrip()[-1:] or self._last
