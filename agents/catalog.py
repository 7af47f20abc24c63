"""Policies by name."""

from simul.agents.fixed import FAMILIES, PLAIN
from simul.agents.learned import LearnedPolicy, read_policy
from simul.decoding.policy import Policy
from simul.errors import SimulError
from simul.model.pack import BUILT_IN, POLICY, Pack

POLICIES = ("learned", *PLAIN, *FAMILIES)
DIALLED = ("learned", "wait-k")  # these take the lag from each observation
PORTABLE = BUILT_IN / "portable" / POLICY  # it sees only what any model has


def check_policy(name: str) -> str:
    if name not in POLICIES:
        raise SimulError(f"unknown policy {name!r}; choose from {', '.join(POLICIES)}")
    return name


def find_policy(name: str, pack: Pack, lag: float) -> Policy:
    """A policy with a knob of its own gets the setting that comes nearest to `lag`."""
    if check_policy(name) in FAMILIES:
        return FAMILIES[name].nearest(lag)
    if name in PLAIN:
        return PLAIN[name]
    return learned_policy(pack)


def learned_policy(pack: Pack) -> LearnedPolicy:
    return read_policy(pack.parts.get(POLICY, PORTABLE))
