"""What the engine needs from whatever runs the model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from simul.model.layout import Array, Layout


class Runtime(Protocol):
    """Runs `steps.EncoderStep` and `steps.DecoderStep`.

    Tables and entries stay in the runtime's own memory; everything else is NumPy.
    """

    workers: int  # how many calls are worth running at once
    chunk_size: int  # the most sentences that are worth putting in one call

    def zeros(self, shape: tuple[int, ...]) -> Array: ...

    def encode(self, layout: Layout, tables: Sequence[Array]) -> Sequence[Array]: ...

    def decode(self, layout: Layout, source: Sequence[np.ndarray], tables: Sequence[Array]) -> Sequence[Array]: ...
