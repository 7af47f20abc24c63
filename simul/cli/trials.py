"""What `simul eval` runs: each policy at each of its settings, over the whole test set."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import product
from typing import NamedTuple

from tqdm import tqdm

from simul.agents.catalog import DIALLED, check_policy, find_policy
from simul.agents.fixed import FAMILIES
from simul.api import DEFAULT_LAG
from simul.cli.material import Material
from simul.cli.plugins import is_plugin, load_object
from simul.decoding.engine import Engine
from simul.decoding.policy import Policy
from simul.evaluation.runs import Run
from simul.model.pack import Pack


class Trial(NamedTuple):
    name: str
    setting: float | None
    policy: Policy
    lag: float = DEFAULT_LAG


def check_policies(names: Iterable[str]) -> list[str]:
    unique = list(dict.fromkeys(names))
    for name in unique:
        (load_object if is_plugin(name) else check_policy)(name)
    return unique


def plan(names: Iterable[str], lags: Sequence[float], pack: Pack) -> list[Trial]:
    return [trial for name in names for trial in _trials(name, list(dict.fromkeys(lags)), pack)]


def _trials(name: str, lags: Sequence[float], pack: Pack) -> list[Trial]:
    if family := FAMILIES.get(name):
        return [Trial(name, knob, family.make(knob)) for knob in family.grid]
    policy = load_object(name) if is_plugin(name) else find_policy(name, pack, DEFAULT_LAG)
    if name in DIALLED or is_plugin(name):
        return [Trial(name, lag, policy, lag) for lag in lags]
    return [Trial(name, None, policy)]


def run_trials(engine: Engine, trials: Sequence[Trial], material: Material) -> list[Run]:
    runs = []
    origin, ways = _describe(engine) | material.origin, material.prepare(engine)
    with tqdm(total=len(trials) * len(ways) * material.size, unit="sentence", disable=None, leave=False) as progress:
        for (suffix, translate), trial in product(ways.items(), trials):
            progress.set_description(trial.name + suffix)
            instances = []
            for instance in translate(trial.policy, trial.lag):
                instances.append(instance)
                progress.update()
            runs.append(Run(trial.name + suffix, trial.setting, instances, origin))
    return runs


def _describe(engine: Engine) -> dict[str, str]:
    """The model's part of the signature."""
    pack, base = engine.model.pack, engine.model.pack.manifest.base
    return {
        "model": pack.name,
        "base": f"{base.name}@{base.revision[:8]}" if base.revision else base.name,
        "pair": pack.manifest.pair,
        "precision": engine.model.arithmetic,
        "window": str(engine.window),
        "onnxruntime": version("onnxruntime"),
        "torch": version("torch"),
    }
