"""N-best lists in Moses format: `id ||| text ||| features ||| total score`, one hypothesis a line."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from math import hypot
from pathlib import Path
from typing import NamedTuple

from simul.errors import SimulError
from simul.files import TEXT_ENCODING, atomically, expecting_utf8

UNNAMED = "unnamed"  # the feature that holds the values before a line's first label
MAX_VALUE = 1e100  # leaves room to square and sum
_LABEL = re.compile(r"(?<!\S)(\S+)[=:]")

log = logging.getLogger(__name__)


class Hypothesis(NamedTuple):
    text: str
    features: Mapping[str, Sequence[float]]  # a feature that is left out is zero
    total: float | None = None


type Lists = Sequence[Sequence[Hypothesis]]


def read_nbest(path: str | Path) -> list[list[Hypothesis]]:
    """The lists in order of id, each with its hypotheses in the file's order."""
    lists: dict[int, list[Hypothesis]] = {}
    first_lines: dict[int, int] = {}
    for number, list_id, hypothesis in _read_lines(path):
        lists.setdefault(list_id, []).append(hypothesis)
        first_lines.setdefault(list_id, number)
    if not (ids := sorted(lists)):
        raise SimulError(f"{path} holds no hypotheses")
    for before, after in pairwise(ids):
        if after != before + 1:  # every later result would be on the wrong line
            raise SimulError(f"{path}, line {first_lines[after]}: there is a list {after}, but no list {before + 1}")
    if ids[0]:
        log.warning("%s, line %d: the first list is number %d, not 0", path, first_lines[ids[0]], ids[0])
    return [lists[list_id] for list_id in ids]


def write_nbest(path: Path, lists: Lists) -> None:
    with atomically(path) as partial, partial.open("w", encoding="utf-8") as file:
        for list_id, hypotheses in enumerate(lists):
            file.writelines(f"{nbest_line(list_id, hypothesis)}\n" for hypothesis in hypotheses)


def nbest_line(list_id: int, hypothesis: Hypothesis) -> str:
    # The format has no escapes. Spaces between bars change neither BLEU nor chrF.
    text = re.sub(r"\|{3,}", lambda bars: " ".join(bars[0]), " ".join(hypothesis.text.splitlines()))
    features = " ".join(f"{name}= {_spelled(values)}" for name, values in hypothesis.features.items())
    total = [] if hypothesis.total is None else [_spelled([hypothesis.total])]
    return " ||| ".join([str(list_id), text, features, *total])


def _spelled(values: Iterable[float]) -> str:
    return " ".join(str(float(value)) for value in values)


def _read_lines(path: str | Path) -> Iterator[tuple[int, int, Hypothesis]]:
    shape = _Shape()
    with expecting_utf8(path), Path(path).open(encoding=TEXT_ENCODING) as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                list_id, hypothesis = _parse_line(line)
                shape.check(hypothesis, number)
            except SimulError as error:
                raise SimulError(f"{path}, line {number}: {error}") from None
            yield number, list_id, hypothesis


class _Shape:
    """What all lines must agree on, each fact with the line that first showed it."""

    def __init__(self) -> None:
        self.widths: dict[str, tuple[int, int]] = {}
        self.totals: dict[bool, int] = {}

    def check(self, hypothesis: Hypothesis, number: int) -> None:
        for name, values in hypothesis.features.items():
            width, line = self.widths.setdefault(name, (len(values), number))
            if width != len(values):
                raise SimulError(f"feature {name!r} has {len(values)} values, but {width} on line {line}")
        self.totals.setdefault(hypothesis.total is not None, number)
        if len(self.totals) > 1:
            raise SimulError(f"line {self.totals[True]} has a total score, but line {self.totals[False]} has none")


def _parse_line(line: str) -> tuple[int, Hypothesis]:
    fields = line.split("|||", 4)
    if len(fields) < 3:
        raise SimulError("expected `id ||| text ||| features ||| total score`")
    if not (list_id := fields[0].strip()).isdecimal() or len(list_id) > 18:
        raise SimulError(f"the id must be a whole number from 0 up, not {list_id[:40]!r}")
    features = _parse_features(fields[2])
    total = _numbers([fields[3].strip()], "total scores")[0] if len(fields) > 3 and fields[3].strip() else None
    return int(list_id), Hypothesis(fields[1].strip(), features, total)


def _parse_features(field: str) -> dict[str, tuple[float, ...]]:
    parts = _LABEL.split(field)  # unnamed values, then labels and their values in turn
    parts = [UNNAMED, *parts] if parts[0].strip() else parts[1:]
    features: dict[str, tuple[float, ...]] = {}
    for name, words in zip(parts[::2], parts[1::2], strict=True):
        if not (values := _numbers(words.split(), "features")):
            raise SimulError(f"feature {name[:40]!r} has no value")
        features[name] = features.get(name, ()) + values  # older Moses repeats a label for each model of its kind
    return features


def _numbers(words: list[str], what: str) -> tuple[float, ...]:
    try:
        if hypot(*(values := tuple(map(float, words)))) <= MAX_VALUE:  # which NaN is not
            return values
    except ValueError:
        pass
    raise SimulError(f"{what} must be finite numbers within ±{MAX_VALUE:g}, not {' '.join(words)[:80]!r}")
