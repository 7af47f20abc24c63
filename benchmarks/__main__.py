"""Time simul beside CTranslate2 int8, interleaved in one run and on the same sentences."""

import argparse
import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import commands, endurance, file, models, rooms, soak, speakers, startup, stream, tuning
from benchmarks.bench import Bench
from benchmarks.report import Table, signature
from simul.errors import SimulError
from simul.files import DEMO_TALK, atomically

PARTS: dict[str, Callable[[Bench], Iterator[Table]]] = {
    "stream": stream.run,
    "file": file.run,
    "speakers": speakers.run,
    "rooms": rooms.run,
    "soak": soak.run,
    "tuning": tuning.run,
    "startup": startup.run,
    "endurance": endurance.run,
    "models": models.run,
    "eval": commands.evaluate,
    "train": commands.train,
}
DEFAULT_PARTS = ["stream", "file", "speakers", "startup"]
TALKS = Path("../shared/data/test/ted2014.en")


def main(options: argparse.Namespace) -> None:
    bench = Bench(options.text, options.scale, options.train_text, options.train_out)
    facts, tables = signature(bench), []
    print("\n".join(f"{name}: {value}" for name, value in facts.items()), flush=True)
    for part in options.parts or DEFAULT_PARTS:
        start = time.perf_counter()
        for table in PARTS[part](bench):
            print(f"\n{table}", flush=True)
            tables.append({"part": part, **vars(table)})
            if options.json:  # after each table, so that a run that is stopped keeps what it has
                with atomically(options.json) as partial:
                    partial.write_text(json.dumps({"signature": facts, "tables": tables}, indent=2))
        print(f"\n({part} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        choices=PARTS,
        metavar="PART",
        help=f"{', '.join(PARTS)} (default: {' '.join(DEFAULT_PARTS)})",
    )
    parser.add_argument(
        "--text",
        type=Path,
        default=TALKS if TALKS.exists() else DEMO_TALK,
        metavar="FILE",
        help="English, one sentence a line; a .de file beside it holds the references",
    )
    parser.add_argument(
        "--scale", type=positive_number, default=1.0, metavar="X", help="multiplies the work of every part"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="gets the signature and the tables")
    parser.add_argument("--train-text", type=Path, metavar="FILE", help="for simul train (default: --text)")
    parser.add_argument("--train-out", type=Path, metavar="DIR", help="keeps the pack that simul train makes")
    return parser.parse_args()


if __name__ == "__main__":
    try:
        main(parse_options())
    except (SimulError, OSError) as error:
        sys.exit(f"error: {error}")
