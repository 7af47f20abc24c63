"""What a client asks for in the address that it connects to."""

from collections.abc import Collection
from typing import Annotated, Literal
from urllib.parse import parse_qsl

import msgspec
from websockets.http11 import Request

from simul.decoding.engine import MAX_LAG
from simul.server.messages import Number, Refusal

MAX_ROOM_NAME = 64  # characters


class Query(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    def __post_init__(self) -> None:
        room = getattr(self, "room", None)
        if room is not None and not (room.strip() and len(room) <= MAX_ROOM_NAME and room.isprintable()):
            raise ValueError(f"a room's name must be 1 to {MAX_ROOM_NAME} printable characters")


class TrustedQuery(Query, frozen=True, kw_only=True):
    """From someone who must be allowed to speak."""

    pair: str | None = None
    token: str = ""

    def pairs(self, served: Collection[str]) -> dict[str, str]:
        """By target language. The first of the `served` pairs is the default."""
        asked = (next(iter(served)) if self.pair is None else self.pair).split(",")
        for pair in asked:
            if pair not in served:
                raise Refusal("bad_query", f"this server has {', '.join(served)}, but not {pair!r}")
        if len({pair.partition("-")[0] for pair in asked}) > 1:
            raise Refusal("bad_query", "the pairs must have the same source language")
        return {pair.partition("-")[2]: pair for pair in asked}


class SpeakerQuery(TrustedQuery, frozen=True, kw_only=True):
    lag: Annotated[float, msgspec.Meta(ge=0, le=MAX_LAG)] | None = None
    segments: Literal["auto", "client"] = "auto"
    tentative: bool = True
    room: str | None = None
    takeover: bool = False
    stream: str | None = None
    after: Number | None = None


class OperatorQuery(TrustedQuery, frozen=True, kw_only=True):
    room: str


class ExportQuery(OperatorQuery, frozen=True, kw_only=True):
    side: Literal["source", "reference"]


class RoomQuery(Query, frozen=True, kw_only=True):
    room: str


class ViewerQuery(RoomQuery, frozen=True, kw_only=True):
    lang: str | None = None
    after: Number | None = None
    source: bool = False
    corrections: bool = False


class TranscriptQuery(RoomQuery, frozen=True, kw_only=True):
    lang: str | None = None
    format: Literal["text", "srt", "vtt"] = "text"


def parse_query[T: Query](request: Request, kind: type[T]) -> T:
    values: dict[str, str] = {}
    for name, value in parse_qsl(request.path.partition("?")[2], keep_blank_values=True):
        if name in values:
            raise Refusal("bad_query", f"{name} is given twice")
        values[name] = value
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise Refusal("bad_query", str(error)) from None
