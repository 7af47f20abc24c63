"""The weights file: JSON that people may edit."""

import logging
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from simul.errors import SimulError
from simul.files import TEXT_ENCODING, atomically, expecting_utf8
from simul.tuning.columns import Columns, Named
from simul.tuning.nbest import MAX_VALUE

FORMAT = 1
NAMES_SHOWN = 5

log = logging.getLogger(__name__)


class _Version(msgspec.Struct):
    format: int


class Weights(_Version, forbid_unknown_fields=True, omit_defaults=True):
    weights: Named
    sparse: list[str] = []  # the features that a list may lack altogether
    note: str = ""


def read_weights(path: Path) -> Weights:
    with expecting_utf8(path):
        text = path.read_text(TEXT_ENCODING)
    try:
        if (version := msgspec.json.decode(text, type=_Version).format) != FORMAT:
            raise SimulError(f"{path} holds weights of format {version}, and this simul reads format {FORMAT}")
        weights = msgspec.json.decode(text, type=Weights)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SimulError(f"{path} is not a weights file: {error}") from None
    if huge := [name for name, values in weights.weights.items() if np.any(np.abs(values) > MAX_VALUE)]:
        raise SimulError(f"{path}: the weights of {_some(huge)} must be within ±{MAX_VALUE:g}")
    return weights


def write_weights(path: Path, weights: Weights) -> None:
    with atomically(path) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")


def weight_vector(weights: Weights, columns: Columns, strict: bool = True) -> np.ndarray:
    """A weight for each column. Names that do not pair up get a warning or, if `strict` and not sparse, an error."""
    given, spans = weights.weights, columns.spans
    for name, span in spans.items():
        if name in given and (width := np.size(given[name])) != len(span):
            raise SimulError(f"feature {name!r} has {len(span)} values in the lists, but {width} in the weights")
    unweighted = [name for name in spans if name not in given]
    absent = [name for name in given if name not in spans]
    mismatches = [f"no weight is given for {_some(unweighted)}"] if unweighted else []
    mismatches += [f"the lists have no feature {_some(absent)}"] if absent else []
    needed = {name for name in absent if np.any(given[name])} - set(weights.sparse)
    if strict and (needed or set(unweighted) - columns.sparse):
        raise SimulError(f"the weights do not fit the lists: {'; '.join(mismatches)}")
    if mismatches:
        log.warning("%s; these count as 0", "; ".join(mismatches))
    return columns.vector(given)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    return ", ".join(map(repr, names[:NAMES_SHOWN])) + more
