"""`simul tune` on made-up n-best lists, from reading them to writing the weights: `python -m benchmarks.tuning`."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.bench import Bench
from benchmarks.report import Row, Table
from benchmarks.timing import now
from simul.tuning.nbest import Hypothesis, write_nbest
from simul.tuning.weights import read_weights

FEATURES = 14  # as in a standard Moses system
WORDS, VOCABULARY = 25, 20_000
TRIALS = [
    *((method, "bleu", 1000, 100) for method in ("mert", "powell", "pro", "mira", "lp-mert")),
    ("mert", "chrf", 1000, 100),
    ("mert", "bleu", 100, 10),
    ("lp-mert", "bleu", 100, 10),
]


def run(bench: Bench) -> Iterator[Table]:
    yield measure(bench.scale)


def measure(scale: float) -> Table:
    with TemporaryDirectory() as folder:
        rows = [
            _tune(Path(folder), method, metric, max(1, round(lists * scale)), size)
            for method, metric, lists, size in TRIALS
        ]
    note = f"The whole command at its defaults, with {FEATURES} features and sentences of about {WORDS} words."
    return Table("Tuning", rows, note)


def _tune(folder: Path, method: str, metric: str, lists: int, size: int) -> Row:
    nbest, reference, out = (folder / f"{lists}x{size}.{suffix}" for suffix in ("nbest", "reference", "json"))
    if not nbest.exists():
        write_lists(nbest, reference, lists, size)
    options = [f"--reference={reference}", f"--out={out}", f"--method={method}", f"--metric={metric}"]
    start = now()
    subprocess.run([sys.executable, "-m", "simul", "tune", nbest, *options], check=True, stdout=subprocess.DEVNULL)
    spent = now().since(start)
    score = read_weights(out).note.partition(": ")[2]
    return {"method": method, "lists": f"{lists} of {size}", "score": score, "s": spent.wall, "CPU s": spent.cpu}


def write_lists(nbest: Path, reference: Path, count: int, size: int) -> None:
    """Hypotheses are damaged references. Correlated features of unlike scales hint at the damage."""
    rng = np.random.default_rng(0)
    letters = list("abcdefghijklmnopqrstuvwxyzäöü")
    vocabulary = np.array(["".join(rng.choice(letters, rng.integers(2, 10))) for _ in range(VOCABULARY)])
    mixing = rng.normal(size=(FEATURES, FEATURES)) * 10 ** rng.uniform(-2, 2, FEATURES)
    references = [rng.zipf(1.2, rng.integers(5, 2 * WORDS - 4)) % VOCABULARY for _ in range(count)]
    lists = []
    for words in references:
        wrong = rng.random((size, len(words))) < rng.uniform(0.1, 0.6, (size, 1))
        kept = rng.random(wrong.shape) > 0.05
        texts = vocabulary[np.where(wrong, rng.integers(VOCABULARY, size=wrong.shape), words)]
        causes = rng.normal(size=(size, FEATURES))
        causes[:, 0] -= 5 * wrong.mean(axis=1)
        causes[:, 1] = kept.sum(axis=1) - len(words)
        features = (causes @ mixing).round(5)
        lists.append(
            [
                Hypothesis(
                    " ".join(text[keep]), {"lm": row[:1], "words": row[1:2], "tm": row[2:6], "d": row[6:]}, row[0]
                )
                for text, keep, row in zip(texts, kept, features, strict=True)
            ]
        )
    write_nbest(nbest, lists)
    reference.write_text("".join(f"{' '.join(vocabulary[words])}\n" for words in references), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tuning", description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, metavar="X", help="multiplies the number of lists")
    print(measure(parser.parse_args().scale))
