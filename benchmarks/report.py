"""Tables in Markdown, and the settings that produced them."""

import os
import platform
import re
import textwrap
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from benchmarks.bench import Bench, count_words
from simul.api import Translator
from simul.model.pack import POLICY

LIBRARIES = ("simul-mt", "onnxruntime", "numpy", "websockets", "gymnasium", "ctranslate2")
CPU_INFO = Path("/proc/cpuinfo")

type Cell = str | int | float | None
type Row = dict[str, Cell]


@dataclass
class Table:
    title: str
    rows: list[Row]
    note: str = ""

    def __str__(self) -> str:
        names = list(dict.fromkeys(name for row in self.rows for name in row))
        body = [[_shown(row.get(name)) for name in names] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(names, *body, strict=True)]
        grid = [names, ["-" * width for width in widths], *body]
        lines = [f"| {' | '.join(map(str.ljust, cells, widths, strict=True))} |" for cells in grid]
        return "\n".join([f"## {self.title}", "", *lines, "", textwrap.fill(self.note, 110)]).rstrip()


def _shown(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if abs(cell) >= 100 else f"{cell:.2f}"
    return "" if cell is None else str(cell)


def signature(bench: Bench) -> dict[str, str]:
    switches = [f"{name}={value}" for name, value in os.environ.items() if name.startswith("CT2_")]
    return {
        "processor": _processor(),
        "cores": str(os.process_cpu_count()),
        "python": platform.python_version(),
        "libraries": ", ".join(f"{name} {version(name)}" for name in LIBRARIES),
        "model": describe(bench.translator),
        "peer": f"{bench.base}, int8, greedy, full vocabulary, {' '.join(switches) or 'its own kernels'}",
        "text": f"{bench.text.name}, {len(bench.lines)} lines, {count_words(bench.lines)} words",
        "scale": f"{bench.scale:g}",
    }


def describe(translator: Translator) -> str:
    """The signature of a translator that was asked for the learned policy."""
    model = translator.engine.model
    base, parts = model.pack.manifest.base, model.pack.parts
    name = base.folder.name if base.folder else f"{base.name}@{(base.revision or 'main')[:8]}"
    policy = "learned" if POLICY in parts else "portable learned"
    return (
        f"{name} with {', '.join(parts) or 'no pack'}; {translator.pair}, {model.precision}, "
        f"window {translator.engine.window}, {policy} at lag {translator.lag:g}"
    )


def _processor() -> str:
    """With the instructions that decide the speed of int8, since a virtual machine's name says little."""
    info = CPU_INFO.read_text() if CPU_INFO.exists() else ""
    named = re.search(r"model name\s*: (.+)", info)
    features = sorted(set(re.findall(r"\b(?:avx2|avx512f|avx512_vnni|avx_vnni|amx_int8|i8mm)\b", info)))
    return ", ".join([named[1] if named else platform.processor() or platform.machine(), *features])
