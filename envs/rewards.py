"""Rewards: functions from the episode so far to the reward for its last step.

A reward may have a method `prepare(engine, episodes)`, which is called first with the whole batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil

from sacrebleu.metrics.bleu import BLEU

from simul.decoding.engine import Engine
from simul.decoding.policy import Action
from simul.envs.completion import complete, completion
from simul.envs.episode import Episode
from simul.errors import SimulError
from simul.evaluation.instances import Instance
from simul.evaluation.latency import ap
from simul.evaluation.quality import latency_bleu

type Reward = Callable[[Episode], float]

DEFAULT_REWARD = "weighted-latency-bleu"
PATIENT_LAG = 12  # the lag at which latency-BLEU's own weight is about right
# As in Gu et al.'s released code, where a READ beyond the target costs 0.03.
WAIT_PENALTY, PROPORTION_PENALTY = 0.015, 0.62

_BLEU = BLEU(effective_order=True)


def plain_latency_bleu(episode: Episode) -> float:
    """Latency-BLEU as Grissom II et al. (2014) define it, paid at the last step."""
    return latency_bleu(episode.instance) if episode.done else 0.0


def final_weight(episode: Episode) -> float:
    """One more word of lag costs about BLEU / T, and what it gains falls with the square of the lag."""
    return len(episode.segment.words) * min(1.0, episode.lag / PATIENT_LAG) ** 2


def weighted_latency_bleu(episode: Episode) -> float:
    """Latency-BLEU with its last term weighted for the wanted lag, paid at the last step."""
    return latency_bleu(episode.instance, final_weight(episode)) if episode.done else 0.0


def partial_bleu(episode: Episode, share: float) -> float:
    """Sentence BLEU of the output so far, with the brevity penalty for that share of the reference's length."""
    whole = _BLEU.sentence_score(episode.output, [episode.reference])
    length = round(share * whole.ref_len)
    prorated = BLEU.compute_bleu(whole.counts, whole.totals, whole.sys_len, length, "exp", effective_order=True)
    return prorated.score / 100


def gu(episode: Episode) -> float:
    """The reward of Gu et al. (2017), with both targets for delay taken from the lag.

    A WRITE earns its gain in BLEU without the brevity penalty, and the last step earns the whole BLEU.
    """
    if episode.done:
        quality = partial_bleu(episode, 1) - PROPORTION_PENALTY * _excess_proportion(episode)
    else:
        quality = _gain(episode, "gu", partial_bleu(episode, 0))
    if episode.actions[-1] != Action.READ:
        return quality
    # Their sgn(c - c*) + 1. The target is the shortest run of READs that wait-k never makes.
    waits, target = episode.segment.reads_in_a_row, _wait_k(episode) + 1
    return quality - WAIT_PENALTY * ((waits >= target) + (waits > target))


def _wait_k(episode: Episode) -> int:
    return max(1, ceil(episode.lag))


def _excess_proportion(episode: Episode) -> float:
    """How far the average proportion is above that of an output that keeps to the lag."""
    length, written = len(episode.segment.words), len(episode.delays)
    return max(0.0, ap(episode.delays, length, written) - ap(_on_time(episode, written), length, written))


def _on_time(episode: Episode, count: int) -> list[int]:
    """The delays of `count` words that are written at an even pace, the lag behind the source."""
    length, first = len(episode.segment.words), _wait_k(episode)
    return [min(length, first + place * length // count) for place in range(count)]


def partial_potential(episode: Episode) -> float:
    """The default reward of the part that has been heard, ending in partial BLEU, times that part's share."""
    share = episode.heard / len(episode.segment.words)
    heard = " ".join(episode.segment.words[: episode.heard])
    so_far = latency_bleu(Instance(heard, episode.output, episode.reference, episode.delays), 0)
    return share * (so_far + final_weight(episode) * partial_bleu(episode, share))


def completed_potential(episode: Episode) -> float:
    """The default reward if the completion's further words came at the lag, or now where that is past."""
    text = completion(episode)
    coming = _on_time(episode, len(text.split()))[len(episode.delays) :]
    delays = (*episode.delays, *(max(delay, episode.heard) for delay in coming))
    return latency_bleu(Instance(episode.instance.source, text, episode.reference, delays), final_weight(episode))


@dataclass(frozen=True)
class Shaped:
    """Pays each change in a potential that starts at 0 and ends at the default reward (Ng et al. 1999)."""

    potential: Callable[[Episode], float]
    prepare: Callable[[Engine, Sequence[Episode]], None] | None = None

    def __call__(self, episode: Episode) -> float:
        value = weighted_latency_bleu(episode) if episode.done else self.potential(episode)
        return _gain(episode, self.potential.__name__, value)


def _gain(episode: Episode, note: str, value: float) -> float:
    before, episode.notes[note] = episode.notes.get(note, 0.0), value
    return value - before


REWARDS: dict[str, Reward] = {
    DEFAULT_REWARD: weighted_latency_bleu,
    "latency-bleu": plain_latency_bleu,
    "gu": gu,
    "partial-bleu": Shaped(partial_potential),
    "potential-bleu": Shaped(completed_potential, complete),
}


def find_reward(name: str) -> Reward:
    if name not in REWARDS:
        raise SimulError(f"unknown reward {name!r}; choose from {', '.join(REWARDS)}")
    return REWARDS[name]
