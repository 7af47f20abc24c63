"""The runs that `simul eval --log [NAME=]FILE` names."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from simul.evaluation.instances import read_log
from simul.evaluation.runs import Run
from simul.files import legible


def read_runs(options: Iterable[str]) -> list[Run]:
    """Logs of one NAME form a curve, with their labels as settings. A bare path goes by its label."""
    groups: dict[str, list[Path]] = defaultdict(list)
    for option in options:
        # Experiments' folders often have names such as k=3.
        name, path = option.split("=", 1) if "=" in option and not Path(option).exists() else ("", option)
        groups[name].append(Path(path).expanduser())
    return [
        Run(legible(name) or label, label if name and len(paths) > 1 else None, read_log(path))
        for name, paths in groups.items()
        for path, label in zip(paths, map(legible, _labels(paths)), strict=True)
    ]


def _labels(paths: list[Path]) -> list[str]:
    """SimulEval calls every log instances.log, so it is the folder that tells them apart."""
    short = [path.absolute().parent.name if path.stem == "instances" else path.stem for path in paths]
    return short if len(set(short)) == len(short) else [str(path) for path in paths]
