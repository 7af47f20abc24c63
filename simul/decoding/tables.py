"""A pack's corrections as tables. Each batch is memorised once, and cached."""

import logging
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from simul.decoding.context import Context
from simul.decoding.memorising import memorise
from simul.guidance.corrections import Corrections, Pair
from simul.guidance.table import Memory, Table
from simul.model.cache import cached
from simul.model.loading import weights_identity

ARRAYS = Memory._fields[2:]
log = logging.getLogger(__name__)


def load_tables(context: Context, corrections: Corrections) -> tuple[Table, ...]:
    batches = [cached_memories(context, batch.pairs) for batch in corrections.batches]
    return tuple(
        Table((memory for number in numbers for memory in batches[number]), corrections.weight(name))
        for name, numbers in corrections.tables().items()
    )


def cached_memories(context: Context, pairs: Sequence[Pair]) -> list[Memory]:
    def build(folder: Path) -> None:
        log.info("memorising %d corrections; this happens once", len(pairs))
        memories = memorise(context, pairs)
        index = [(memory.source, memory.spellings, len(memory.tokens)) for memory in memories]
        (folder / "index.json").write_bytes(msgspec.json.encode(index))
        for name in ARRAYS:
            np.save(folder / name, np.concatenate([getattr(memory, name) for memory in memories] or [[0]]))

    pack = context.model.pack
    folder = cached("memories", (weights_identity(pack), pack.manifest.pair, list(map(tuple, pairs))), build)
    index = msgspec.json.decode((folder / "index.json").read_bytes())
    ends = np.cumsum([length for *_, length in index], dtype=int)
    columns = [np.split(np.asarray(np.load(folder / f"{name}.npy", "r")), ends) for name in ARRAYS]
    return [Memory(source, spellings, *row) for (source, spellings, _), *row in zip(index, *columns, strict=False)]
