"""Running the exported steps on the CPU."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from simul.model.layout import Layout

ENCODER, DECODER = "encoder.onnx", "decoder.onnx"
MAX_WORKERS = 4  # beyond this, the Python around the calls is the limit


def input_names(count: int) -> list[str]:
    return [f"input_{number}" for number in range(count)]


class Graph:
    """An exported module, called with its inputs in order."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # The engine runs whole calls side by side, which wastes less than splitting each small product.
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every shape that it has seen
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._inputs = input_names(len(self._session.get_inputs()))
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return self._session.run(self._outputs, dict(zip(self._inputs, inputs, strict=True)))


class OnnxRuntime:
    chunk_size = 48  # more would pad more, and push the gathered keys out of the CPU's cache

    def __init__(self, folder: Path) -> None:
        self.workers = min(MAX_WORKERS, os.process_cpu_count() or 1)
        with ThreadPoolExecutor() as pool:
            self._encoder, self._decoder = pool.map(Graph, [folder / ENCODER, folder / DECODER])

    def zeros(self, shape: tuple[int, ...]) -> np.ndarray:
        return np.zeros(shape, np.float32)

    def encode(self, layout: Layout, tables: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self._encoder(*layout, *tables)

    def decode(self, layout: Layout, source: Sequence[np.ndarray], tables: Sequence[np.ndarray]) -> list[np.ndarray]:
        return self._decoder(*layout, *source, *tables)
