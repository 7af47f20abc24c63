"""`simul eval` and `simul train` at their defaults, as multiples of the peer's time on the same lines."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bench import Bench, Lines, count_words, read_sentences
from benchmarks.file import peer_batched_time
from benchmarks.peer import DEFAULT_MODEL
from benchmarks.programs import SIMUL, as_text, time_command
from benchmarks.report import Row, Table
from benchmarks.timing import Timing
from simul.api import load
from simul.errors import SimulError

TRAIN_LINES = 2000
METHOD = "One run, with the export cached. The peer's time is a median for its batches, without its loading."


def evaluate(bench: Bench) -> Iterator[Table]:
    lines = bench.file_lines
    with TemporaryDirectory() as name:
        folder = Path(name)
        source = _written(folder / "test.en", lines)
        reference = _written(folder / "test.de", bench.references_for(lines))
        ours = time_command(*SIMUL, "eval", "--source", source, "--reference", reference, "--out", folder / "eval")
    yield Table(f"`simul eval` on {len(lines)} lines", _rows(bench, bench.base, lines, ours), METHOD)


def train(bench: Bench) -> Iterator[Table]:
    if bench.train_out and any(bench.train_out.glob("*")):
        raise SimulError(f"{bench.train_out} is not empty, so training might resume instead of starting")
    lines = read_sentences(bench.train_text or bench.text)[: bench.scaled(TRAIN_LINES)]
    load(model=DEFAULT_MODEL, policy="wait-k")  # the export is left out, as the peer's conversion is
    with TemporaryDirectory() as folder:
        source, out = _written(Path(folder, "train.en"), lines), bench.train_out or Path(folder, "pack")
        ours = time_command(*SIMUL, "train", "--model", DEFAULT_MODEL, "--source", source, "--out", out)
    title = f"`simul train` from bare {DEFAULT_MODEL}, on {len(lines)} lines with no references"
    yield Table(title, _rows(bench, DEFAULT_MODEL, lines, ours), METHOD)


def _rows(bench: Bench, model: str, lines: Lines, ours: Timing) -> list[Row]:
    peer = [seconds * count_words(lines) for seconds in peer_batched_time(bench, model, lines)]
    return [
        {"time": kind, "seconds": own, "peer seconds": theirs, "multiple": own / theirs}
        for kind, own, theirs in zip(("wall", "CPU"), ours, peer, strict=True)
    ]


def _written(path: Path, lines: Lines) -> Path:
    path.write_text(as_text(lines), "utf-8")
    return path
