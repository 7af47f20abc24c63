"""Running the steps in PyTorch, for GPUs and for weights that are still being trained."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from simul.errors import SimulError
from simul.model.layout import Array, Layout
from simul.model.shortlist import Shortlist
from simul.model.steps import DecoderStep, EncoderStep
from simul.model.tokenizer import Tokenizer
from simul.model.transformer import Transformer, on_device


def usable_device(name: str) -> torch.device:
    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles for each shape, and ours never repeat
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SimulError(f"cannot use the device {name!r}: {str(error).partition(chr(10))[0]}") from None


class TorchRuntime:
    workers = 1
    chunk_size = 512  # a GPU's time goes on starting each kernel

    def __init__(self, transformer: Transformer, tokenizer: Tokenizer, shortlist: Shortlist | None = None) -> None:
        self._device = transformer.head.weight.device
        self._encoder = EncoderStep(transformer)
        self._decoder = DecoderStep(transformer, tokenizer, shortlist)

    def zeros(self, shape: tuple[int, ...]) -> Tensor:
        return torch.zeros(shape, device=self._device)

    @torch.no_grad()
    def encode(self, layout: Layout, tables: Sequence[Tensor]) -> list[Array]:
        entries, states = self._encoder(on_device(layout, self._device), tables)
        return [entries, states.numpy(force=True)]

    @torch.no_grad()
    def decode(self, layout: Layout, source: Sequence[np.ndarray], tables: Sequence[Tensor]) -> list[Array]:
        moved = [torch.as_tensor(array, device=self._device) for array in source]
        entries, *rest = self._decoder(on_device(layout, self._device), moved, tables)
        return [entries, *(tensor.numpy(force=True) for tensor in rest)]
