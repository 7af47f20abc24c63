"""Exporting the engine's two steps to ONNX."""

import logging
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from simul.model.int8 import Int8Linear
from simul.model.layout import continuation
from simul.model.onnx_runtime import DECODER, ENCODER, input_names
from simul.model.shortlist import Shortlist
from simul.model.steps import DecoderStep, EncoderStep
from simul.model.tokenizer import Tokenizer
from simul.model.transformer import Transformer, on_device


def export(
    transformer: Transformer, tokenizer: Tokenizer, shortlist: Shortlist | None, weights: str, folder: Path
) -> None:
    """Write both graphs with `weights` of the type fp32, int8 or uint8. This uses up `transformer`."""
    config = transformer.config
    encoder, decoder = EncoderStep(transformer), DecoderStep(transformer, tokenizer, shortlist)
    if weights != "fp32":
        ranges = _input_ranges(transformer, tokenizer)
        # The three tables as long as the vocabulary are most of what is left in memory.
        transformer.encoder.embedding.half()
        transformer.decoder.embedding.half()
        if shortlist:
            decoder.extra_weight = decoder.extra_weight.half()
        rectifies = config.activation == "relu" and not config.gated
        for step in encoder, decoder:
            for name, module in list(step.named_modules()):
                if isinstance(module, nn.Linear):
                    after_relu = rectifies and "feed_forward" in name and name.endswith("output")
                    step.set_submodule(name, Int8Linear(module, weights == "int8", ranges.get(name), after_relu))

    # Every size in the example differs from the others, so that none is taken to be tied to another.
    layout = list(on_device(continuation([[1] * 3, [1] * 4], [np.arange(5), np.arange(6)], True), "cpu"))
    source = [torch.zeros(2, 9).long(), torch.zeros(2, 1, 9), torch.zeros(2, 11).long()]
    layout_axes = [(0,), (0,), (0, 1), (0,), (0, 1), (0, 1, 2)]
    source_axes = [(0, 1), (0, 2), (0, 1)]
    for step, name, count in (
        (encoder, ENCODER, 2 * config.encoder_layers),
        (decoder, DECODER, 4 * config.decoder_layers),
    ):
        tables = [torch.zeros(13, config.attention_width) for _ in range(count)]
        groups: list[tuple[list[Tensor], Sequence[tuple[int, ...]]]]
        groups = [(layout, layout_axes), (source, source_axes), (tables, [(0,)] * count)]
        if step is encoder:
            del groups[1]
        export_graph(
            step,
            tuple(tensors for tensors, _ in groups),
            tuple([dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in group] for _, group in groups),
            folder / name,
        )


def export_graph(module: nn.Module, example: tuple[Any, ...], shapes: tuple[Any, ...], path: Path) -> None:
    for library in "torch.onnx", "onnxscript", "onnx_ir":
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            example,
            path,
            input_names=input_names(sum(len(part) if isinstance(part, list) else 1 for part in example)),
            dynamic_shapes=shapes,
            opset_version=23,
            verbose=False,
        )


def _input_ranges(transformer: Transformer, tokenizer: Tokenizer) -> dict[str, Tensor]:
    """How large each input gets, for the head and the other layers that follow a norm.

    The outliers sit in the same few dimensions for any text, so random tokens serve for every language.
    """
    random = np.random.default_rng(0)
    sources = random.integers(min(4000, len(tokenizer.source_pieces)), size=(32, 16)).tolist()
    targets = random.integers(min(4000, len(tokenizer.target_pieces)), size=(32, 16)).tolist()
    ranges: dict[str, Tensor] = {}

    def record(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        ranges[name] = inputs[0].abs().amax(0)

    for name, module in transformer.named_modules():
        if name.endswith(".input"):
            module.register_forward_pre_hook(partial(record, name))
    source = transformer.encode_whole([tokenizer.prompt + run for run in sources])
    return {"head": transformer.decode_given(source, targets).abs().amax(0)} | ranges
