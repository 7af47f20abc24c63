"""Critics: further adapters of a pack's base model, which score the final pass's hypotheses from another side."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from simul.model.pack import ADAPTER, RECONSTRUCTION, RIGHT_TO_LEFT, Pack


class Critic(NamedTuple):
    part: str  # its adapter's name in a pack
    turn: Callable[[str, str], tuple[str, str]]  # from a source and its translation, what it reads and what it predicts


CRITICS = {
    "reconstruction": Critic(RECONSTRUCTION, lambda source, target: (target, source)),
    "right_to_left": Critic(RIGHT_TO_LEFT, lambda source, target: (source, " ".join(reversed(target.split())))),
}


def critic_pack(pack: Pack, name: str) -> Pack:
    return replace(pack, name=f"the {name} critic of {pack.name}", parts={ADAPTER: pack.parts[CRITICS[name].part]})
