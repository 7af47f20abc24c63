"""What each target token does to the text."""

import re
import unicodedata

from simul.model.tokenizer import SPACE

# Flags. Plain integers, because they are tested for every decoded token.
STARTS_WORD = 1
BLANK = 2  # the space alone, which needs letters after it
PUNCTUATION = 4
STOP = 8  # punctuation that can end a sentence
END = 16
UNWRITABLE = 32
WITHHELD = 64  # of a step, not a token: a guide wants to hear more first
BOUNDARY = STARTS_WORD | END

ENDS_WITH_STOP = re.compile(r"[.!?…。！？][\"'”’“»)\]]{0,3}$")


class Kinds(dict[int, int]):
    """Each token's flags, worked out when it is first decoded."""

    def __init__(self, pieces: list[str], end_token: int) -> None:
        super().__init__({end_token: END})
        self._pieces = pieces

    def __missing__(self, token: int) -> int:
        piece = self._pieces[token]
        text = piece.removeprefix(SPACE)
        punctuation = bool(text) and all(unicodedata.category(character)[0] == "P" for character in text)
        self[token] = kind = (
            UNWRITABLE * (not piece)
            | STARTS_WORD * (text != piece)
            | BLANK * (piece == SPACE)
            | PUNCTUATION * punctuation
            | STOP * (punctuation and bool(ENDS_WITH_STOP.search(text)))
        )
        return kind
