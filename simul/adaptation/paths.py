"""Replaying whole read/write paths in one forward pass.

The engine encodes a word again at each READ while it is in the window. Here every one of those runs is laid
end to end, and masks give each token the keys that the engine would: its own run, and the final version of
the tokens before that run. Each target token sees the source as it stood when that token was written.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from simul.decoding.window import first_revised
from simul.model.layout import Layout, joined, offsets, pack, padded
from simul.model.transformer import Transformer, on_device


class Path(NamedTuple):
    words: list[list[int]]  # each source word's tokens, with the prompt in the first and the end in the last
    target: list[int]  # with its end token
    window: int
    reads: list[int]  # the words heard after each READ
    written_after: list[int]  # for each target token, the number of its READ, from 0
    word_reads: list[int]  # the same for each target word


class Replay(NamedTuple):
    """A batch of paths as arrays. Those about runs are (batch, encoder tokens), and -1 where padded."""

    tokens: np.ndarray
    spread: np.ndarray
    collect: np.ndarray
    positions: np.ndarray
    runs: np.ndarray  # the READ that computed each token
    final_from: np.ndarray  # the first READ that sees it as a final state; never, if it is revised
    written_after: np.ndarray  # (batch, target tokens)
    targets: list[list[int]]


NEVER = 1 << 30
ALIGNMENT = 8  # at any other width, CUDA's attention keeps a padded copy of the bias for each layer


def lay_out(paths: Sequence[Path]) -> Replay:
    tokens, positions, runs, final_from = zip(*map(_runs, paths), strict=True)
    spread, filled = pack([len(run) for run in tokens])
    margin = (0, 0), (0, -spread.shape[1] % ALIGNMENT)
    return Replay(
        joined(tokens),
        np.pad(spread, margin, "edge"),
        np.flatnonzero(np.pad(filled, margin)),
        np.pad(padded(list(positions)), margin),
        np.pad(padded(list(runs), fill=-1), margin, constant_values=-1),
        np.pad(padded(list(final_from), fill=NEVER), margin, constant_values=NEVER),
        padded([path.written_after for path in paths]),
        [path.target for path in paths],
    )


def _runs(path: Path) -> tuple[list[int], list[int], list[int], list[int]]:
    source = [token for word in path.words for token in word]
    edges = [0, *accumulate(map(len, path.words))]
    starts = [
        edges[first_revised(heard, bisect_left(path.word_reads, run), path.window)]
        for run, heard in enumerate([0, *path.reads])
    ]
    tokens, positions, runs, final_from = (list[int]() for _ in range(4))
    for run, heard in enumerate(path.reads):
        start, end, kept = starts[run], edges[heard], starts[run + 1]
        tokens += source[start:end]
        positions += range(start, end)
        runs += [run] * (end - start)
        final_from += [run + 1] * (kept - start) + [NEVER] * (end - kept)
    return tokens, positions, runs, final_from


def replay(transformer: Transformer, batch: Replay) -> Tensor:
    """The packed decoder states from which each target token is predicted."""
    device = transformer.head.weight.device
    positions, runs, final_from, written_after = (torch.as_tensor(array, device=device) for array in batch[3:7])

    def visible(after: Tensor) -> Tensor:
        return (runs[:, None] == after[:, :, None]) | (final_from[:, None] <= after[:, :, None])

    layout = Layout(
        batch.tokens,
        batch.positions[batch.runs >= 0],
        batch.spread,
        batch.collect,
        batch.spread[:, :0],
        offsets(positions, positions, visible(runs)),
    )
    source = transformer.encode_source(on_device(layout, device), visible(written_after))
    return transformer.decode_given(source, batch.targets)
