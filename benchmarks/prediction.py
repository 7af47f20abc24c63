"""The learned policy with PREDICT and without it, and how often its guesses are right.

python -m benchmarks.prediction --source FILE --reference FILE [--model PACK]
"""

from argparse import ArgumentParser
from itertools import batched
from pathlib import Path

import numpy as np
from sacrebleu import corpus_bleu

from benchmarks.report import Row, Table
from simul.agents.catalog import learned_policy
from simul.agents.rollouts import Player
from simul.cli.options import add_model_options, load_engine
from simul.decoding.engine import Engine
from simul.decoding.policy import Action
from simul.envs.corpus import Corpus
from simul.envs.episode import Episode
from simul.envs.rewards import weighted_latency_bleu
from simul.evaluation.latency import mean_latencies
from simul.files import Lines, read_aligned

LAG, BATCH = 3, 256
# What is added to the logit of PREDICT, to see what more guessing would bring.
EAGERNESS = {"off": -1e6, "as trained": 0.0, "eager": 4.0}


def play(engine: Engine, lines: Lines, eagerness: float) -> list[Episode]:
    policy = learned_policy(engine.model.pack)
    policy.weights["head.1.bias"] = policy.weights["head.1.bias"] + eagerness * np.eye(len(Action))[Action.PREDICT]
    player = Player(engine, Corpus(engine, *lines), weighted_latency_bleu, policy.hidden_states)

    def choose(_: np.ndarray, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return policy(observations, masks)

    batches = batched(range(len(player.corpus)), BATCH, strict=False)
    return [episode for batch in batches for episode in player.play(batch, [LAG] * len(batch), choose).episodes]


def describe(episodes: list[Episode]) -> Row:
    right = [
        [guess.split()[0].lower()] == [word.rstrip(".,;:!?").lower() for word in episode.source.split()[at : at + 1]]
        for episode in episodes
        for at, guess in episode.guesses.items()
    ]
    return {
        "BLEU": corpus_bleu([e.output for e in episodes], [[e.reference for e in episodes]]).score,
        "LAAL": mean_latencies([episode.instance for episode in episodes])["laal"],
        "guesses per 100 words": 100 * len(right) / sum(episode.heard for episode in episodes),
        "next word right, %": 100 * sum(right) / len(right) if right else None,
    }


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--reference", type=Path, required=True)
    add_model_options(parser)
    options = parser.parse_args()
    loaded, text = load_engine(options), read_aligned(options.source, options.reference)
    rows = [{"PREDICT": name, **describe(play(loaded, text, eagerness))} for name, eagerness in EAGERNESS.items()]
    print(Table(f"PREDICT at lag {LAG}", rows))
