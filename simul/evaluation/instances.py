"""One translated sentence with its delays, and SimulEval's log of such sentences."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import pairwise
from math import inf
from pathlib import Path

import msgspec

from simul.errors import SimulError
from simul.files import atomically

# `simuleval --score-only` learns the kind of log from this file beside it.
SIMULEVAL_CONFIG = "source_type: text\ntarget_type: text\n"


@dataclass(frozen=True)
class Timing:
    """What timed speech adds to an instance. Times are in seconds from the sentence's start."""

    duration: float
    talk_end: float
    delays: tuple[float, ...]  # when each word of the prediction became stable, if computing took no time
    elapsed: tuple[float, ...]  # the same, with the time that it took
    erased: int  # words that were shown and taken back


@dataclass(frozen=True)
class Instance:
    """`delays` holds, for each word of `prediction`, how many source words had been heard.

    In a whole talk they count from the sentence's start, and may fall before it or after its end.
    """

    source: str
    prediction: str
    reference: str
    delays: tuple[int, ...]
    talk_end: int | None = None  # source words from the sentence's start to the end of its talk, if it has one
    timing: Timing | None = None

    def __post_init__(self) -> None:
        words = len(self.prediction.split())
        if len(self.delays) != words:
            raise SimulError(f"the prediction has {words} words but {len(self.delays)} delays")
        if self.timing and not len(self.timing.delays) == len(self.timing.elapsed) == words:
            raise SimulError(f"the prediction has {words} words but another number of times")
        first, last = (0, self.source_length) if self.talk_end is None else (-inf, self.talk_end)
        if any(earlier > later for earlier, later in pairwise((first, *self.delays, last))):
            raise SimulError(f"delays must not decrease or leave the range {first} to {last}")

    @property
    def source_length(self) -> int:
        return len(self.source.split())

    @property
    def reference_length(self) -> int:
        """Words as SimulEval counts them: between single spaces, so an empty reference has one."""
        return self.reference.count(" ") + 1


def write_log(path: str | Path, instances: Iterable[Instance]) -> None:
    """Write an `instances.log`, and beside it the `config.yaml` that SimulEval needs to score it."""
    lines = (json.dumps(_log_entry(index, instance)) + "\n" for index, instance in enumerate(instances))
    with atomically(Path(path)) as partial:
        partial.write_text("".join(lines), encoding="ascii")
    with atomically(Path(path).with_name("config.yaml")) as partial:
        partial.write_text(SIMULEVAL_CONFIG, encoding="ascii")


def _log_entry(index: int, instance: Instance) -> dict[str, object]:
    return {
        "index": index,
        "prediction": instance.prediction,
        "delays": instance.delays,
        "elapsed": [0] * len(instance.delays),
        "prediction_length": len(instance.delays),
        "reference": instance.reference,
        "source": instance.source,
        "source_length": instance.source_length,
        **({} if instance.talk_end is None else {"talk_end": instance.talk_end}),
        **({} if instance.timing is None else {"timing": asdict(instance.timing)}),
    }


def read_log(path: str | Path) -> list[Instance]:
    """Read a text-to-text SimulEval log whose delays are in words."""
    decoder = msgspec.json.Decoder(Instance, strict=False)  # lax, so that a delay may be written 3.0
    instances = []
    # Not `read_lines`, which tidies the spaces by which SimulEval counts a reference's words.
    lines = Path(path).read_bytes().removeprefix(BOM_UTF8).splitlines()
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                instances.append(decoder.decode(line))
        except msgspec.DecodeError as error:
            raise SimulError(f"{path}, line {number}: not a text-to-text SimulEval entry: {error}") from None
    if not instances:
        raise SimulError(f"{path} holds no sentences")
    return instances
