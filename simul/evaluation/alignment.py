"""Sharing a talk's unbroken output out among its reference sentences, with mweralign."""

import subprocess
import sys
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from simul.errors import SimulError

MAX_TALK_WORDS = 30_000  # alignment takes time in proportion to the square of this


def check_talk_length(talk: str, words: Sequence[str], references: Sequence[str]) -> None:
    length = max(len(words), sum(len(reference.split()) for reference in references))
    if length > MAX_TALK_WORDS:
        raise SimulError(f"{talk} has {length} words, and at most {MAX_TALK_WORDS} can be aligned; split it")


def align(words: Sequence[str], references: Sequence[str]) -> list[slice]:
    """Which of the words go with each reference: the split with the fewest word errors."""
    # mweralign crashes on blank references.
    filled = [number for number, reference in enumerate(references) if reference.strip()] or [0]
    if len(filled) > 1 and words:
        shares = _mweralign(" ".join(words), [references[number] for number in filled])
        counts = dict(zip(filled, (len(share.split()) for share in shares), strict=True))
    else:
        counts = {filled[0]: len(words)}
    bounds = accumulate((counts.get(number, 0) for number in range(len(references))), initial=0)
    return [slice(*pair) for pair in pairwise(bounds)]


def _mweralign(output: str, references: Sequence[str]) -> list[str]:
    """It runs as a program: it is under the GPL, and as a library it prints and takes over logging."""
    with TemporaryDirectory() as folder:
        output, *references = _numbered([output, *references])
        Path(folder, "output").write_text(output, encoding="ascii")
        Path(folder, "references").write_text("".join(references), encoding="ascii")
        # Its default tokenizer would be downloaded.
        options = ["--tokenizer=none", "--hyp-file=output", "--ref-file=references"]
        command = [sys.executable, "-m", "mweralign.mweralign", *options]
        finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if finished.returncode:
        reason = finished.stderr.strip().rpartition("\n")[2]
        raise SimulError(f"mweralign failed with status {finished.returncode}: {reason}")
    return finished.stdout.removesuffix("\n").split("\n")


def _numbered(texts: Iterable[str]) -> list[str]:
    """Lines with a number for each word, since mweralign gives ### a meaning and crashes on </s>."""
    numbers: dict[str, str] = {}
    lines = ([numbers.setdefault(word, str(len(numbers))) for word in text.lower().split()] for text in texts)
    return [" ".join(line) + "\n" for line in lines]
