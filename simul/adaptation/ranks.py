"""The processes that `torchrun` starts for one run. Without it, there is one rank and nothing is exchanged."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from simul.model.torch_runtime import usable_device

PATIENCE = timedelta(hours=12)  # one rank may find its teacher's translations cached while another makes them


@contextmanager
def joining(device: str) -> Iterator[str]:
    """Meet the other ranks, and yield this one's device."""
    if "LOCAL_RANK" not in os.environ:
        yield device
        return
    if device == "cuda":
        device = f"cuda:{os.environ['LOCAL_RANK']}"
    if on_gpu := usable_device(device).type == "cuda":
        torch.cuda.set_device(device)
    distributed.init_process_group("cpu:gloo,cuda:nccl" if on_gpu else "gloo", timeout=PATIENCE)
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def count() -> int:
    return distributed.get_world_size() if _are_joined() else 1


def own() -> int:
    return distributed.get_rank() if _are_joined() else 0


def is_first() -> bool:
    return own() == 0


def from_first[T](value: T) -> T:
    """The first rank's value, on every rank."""
    values = [value]
    if count() > 1:
        distributed.broadcast_object_list(values, src=0)
    return values[0]


def pooled[T](items: list[T]) -> list[T]:
    """Every rank's items, in the same order on each."""
    if count() == 1:
        return items
    shares: list[Any] = [None] * count()
    distributed.all_gather_object(shares, items)
    return [item for share in shares for item in share]


def average_gradients(weights: Iterable[Tensor]) -> None:
    """In one exchange. DistributedDataParallel needs a single `forward`, and a replay calls the model in parts."""
    if count() > 1:
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        total = parameters_to_vector(gradients)
        distributed.all_reduce(total)
        vector_to_parameters(total / count(), gradients)


def _are_joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()
