"""The time and BLEU of each way to learn from corrections (Mirkin and Cancedda 2013), at lag 3.

python -m benchmarks.updates DATA WORK [--model PACK] [--device cuda]

The corrections come in three lots: news, then the first and the second quarter of each talk. The last lot is timed.
"""

import os
import shutil
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path

from benchmarks.report import Row, Table
from benchmarks.scoring import scored
from recipes.text import Pairs, pairs, write_pairs
from simul.api import load
from simul.cli import main as simul
from simul.files import read_lines
from simul.guidance.corrections import GROUPINGS
from simul.model.cache import cache_root
from simul.model.pack import POLICY, resolve

NEWS = 600
BATCH_STEPS = 150  # about two passes over all the corrections


def talks(data: Path) -> list[Pairs]:
    lines = zip(read_lines(data / "test" / "ted2014.docids"), pairs(data / "test", "ted2014"), strict=True)
    return [[pair for _, pair in talk] for _, talk in groupby(lines, lambda line: line[0])]


def quarters(all_talks: list[Pairs], start: int, end: int) -> Pairs:
    return [pair for talk in all_talks for pair in talk[len(talk) * start // 4 : len(talk) * end // 4]]


def compare(data: Path, work: Path, model: str, device: str) -> Iterator[Row]:
    spoken = talks(data)
    lots = {
        "news": pairs(data / "dev", "news2013")[:NEWS],
        "old": quarters(spoken, 0, 1),
        "new": quarters(spoken, 1, 2),
    }
    write_pairs(work / "all", list(chain(*lots.values())))
    for lot, text in lots.items():
        write_pairs(work / lot, text)

    def timed(command: str, parent: str | Path, lot: str, out: Path, *options: str) -> float:
        files = {"model": parent, "source": work / f"{lot}.en", "reference": work / f"{lot}.de", "out": out}
        start = time.perf_counter()
        if simul([command, "--device", device, *options, *(f"--{name}={path}" for name, path in files.items())]):
            sys.exit(1)
        return time.perf_counter() - start

    def row(name: str, pack: str | Path, seconds: float | None) -> Row:
        translator = load(model=pack, device=device)
        tests = {"second halves": quarters(spoken, 2, 4), "news": pairs(data / "test", "news2014")[::6]}
        scores = {test: scored(translator, *zip(*text, strict=True))[0]["BLEU"] for test, text in tests.items()}
        return {"configuration": name, "seconds": seconds, **scores}

    yield row("none", model, None)
    for grouping in GROUPINGS:
        parent: str | Path = model
        for lot in lots:
            options = ["--tables", grouping, *["--out-of-domain"] * (lot == "news")]
            seconds = timed("update", parent, lot, parent := work / f"{grouping}-{lot}", *options)
        yield row(grouping, parent, seconds)
        # Or the next grouping would find the last lot memorised already.
        for memories in cache_root().glob("memories-*/"):
            shutil.rmtree(memories)
    seconds = timed("adapt", model, "all", work / "batch", f"--steps={BATCH_STEPS}")
    shutil.copy(resolve(model=model).parts[POLICY], work / "batch")
    yield row("batch", work / "batch", seconds)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds dev and test")
    parser.add_argument("work", type=Path, help="a folder for the packs")
    parser.add_argument("--model", default="en-de")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.environ["SIMUL_CACHE"] = str(arguments.work.resolve() / "cache")  # parts of it get deleted
    print(Table("Updates", list(compare(**vars(arguments)))))
