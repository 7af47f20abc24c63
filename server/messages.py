"""The websocket's messages, and their JSON."""

from typing import Annotated

import msgspec

MAX_FRAME = 2**20  # bytes
MAX_EXPLANATION = 200  # characters; an explanation may quote what the client sent


type Number = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class Message(msgspec.Struct, frozen=True, tag=str.lower):
    pass


class Text(Message, frozen=True):
    stable: str
    tentative: str = ""
    end: bool = False
    at: Annotated[int, msgspec.Meta(ge=0)] | None = None


class Lag(Message, frozen=True):
    lag: float


class Close(Message, frozen=True):
    pass


class SetGlossary(Message, frozen=True, tag="glossary"):
    lang: str
    terms: list[tuple[str, str]] | None = None
    text: str | None = None  # CSV or TSV

    def __post_init__(self) -> None:
        if (self.terms is None) == (self.text is None):
            raise ValueError("a glossary needs either terms or text")


class Correct(Message, frozen=True):
    lang: str
    segment: Number
    text: str


class Remove(Message, frozen=True):
    lang: str
    segment: Number


class List(Message, frozen=True):
    lang: str


type Edit = SetGlossary | Correct | Remove | List


class Accepted(Message, frozen=True):
    lang: str


class Listed(msgspec.Struct, frozen=True):
    segment: int
    source: str
    text: str


class Listing(Message, frozen=True):
    lang: str
    terms: list[tuple[str, str]]
    corrections: list[Listed]


class Correction(Message, frozen=True):
    lang: str
    segment: int
    text: str | None  # None when it is removed


class Ready(Message, frozen=True):
    stream: str
    received: int


class Translation(Message, frozen=True):
    seq: int
    lang: str
    segment: int
    stable: str
    tentative: str
    end: bool
    heard: int


class Source(Message, frozen=True):
    at: int
    stable: str
    tentative: str


class Done(Message, frozen=True):
    pass


class Error(Message, frozen=True):
    code: str
    message: str


class Refusal(Exception):
    """What a client asked for cannot be done. Nothing has changed."""

    def __init__(self, code: str, explanation: str) -> None:
        super().__init__(code)
        self.error = Error(code, explanation[:MAX_EXPLANATION])


encode = msgspec.json.Encoder().encode


def decode[T](frame: str | bytes, decoder: msgspec.json.Decoder[T], code: str = "bad_message") -> T:
    if isinstance(frame, bytes):
        raise Refusal(code, "send JSON in text frames, not binary ones")
    try:
        return decoder.decode(frame)
    except msgspec.DecodeError as error:
        raise Refusal(code, str(error)) from None
    except RecursionError:
        raise Refusal(code, "JSON is nested too deeply") from None
