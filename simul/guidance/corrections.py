"""The corrections in a pack. They are stored as text, so they outlive any change to the model or the engine."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from simul.errors import SimulError
from simul.guidance.table import DEFAULT_WEIGHT

type Pair = tuple[str, str]  # a source and its corrected translation
type Grouping = Literal["old-new", "in-out", "3-tables"]

# The table of each batch, by whether it is in the domain and whether it is the latest (Mirkin and Cancedda 2013).
GROUPINGS: dict[str, dict[tuple[bool, bool], str]] = {
    "old-new": {(False, False): "old", (True, False): "old", (False, True): "new", (True, True): "new"},
    "in-out": {(False, False): "out", (False, True): "out", (True, False): "in", (True, True): "in"},
    "3-tables": {(False, False): "out", (False, True): "out", (True, False): "old", (True, True): "new"},
}
PRECEDENCE = ("out", "old", "in", "new")
DEFAULT_WEIGHTS = dict.fromkeys(PRECEDENCE, DEFAULT_WEIGHT) | {"out": DEFAULT_WEIGHT / 2}


class Batch(msgspec.Struct, frozen=True):
    """What one update added."""

    pairs: list[Pair]
    in_domain: bool = True


class Corrections(msgspec.Struct, frozen=True):
    grouping: Grouping
    batches: list[Batch]
    weights: dict[str, Annotated[float, msgspec.Meta(ge=0, le=1)]] = {}

    def tables(self) -> dict[str, list[int]]:
        """The numbers of each table's batches, from the table of least precedence."""
        latest = len(self.batches) - 1
        names = [GROUPINGS[self.grouping][batch.in_domain, n == latest] for n, batch in enumerate(self.batches)]
        return {name: [n for n, own in enumerate(names) if own == name] for name in PRECEDENCE if name in names}

    def weight(self, table: str) -> float:
        return self.weights.get(table, DEFAULT_WEIGHTS[table])

    def to_bytes(self) -> bytes:
        return msgspec.json.encode(self)


def read_corrections(path: Path) -> Corrections:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Corrections)
    except msgspec.DecodeError as error:
        raise SimulError(f"{path} is damaged: {error}") from None
