"""What each agent, and PPO under each reward, makes of one warm start, over three seeds.

python -m benchmarks.agents TEXT --source FILE --reference FILE [--model PACK] [LEARNER ...]
"""

from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev

import torch

from benchmarks.report import Row, Table
from benchmarks.scoring import scored
from simul.agents.catalog import learned_policy
from simul.agents.learned import LearnedPolicy
from simul.agents.rollouts import Player
from simul.agents.settings import AGENTS, Settings
from simul.agents.training import LEARNERS
from simul.api import DEFAULT_LAG, Translator
from simul.cli.options import add_model_options, load_engine
from simul.decoding.engine import Engine
from simul.envs.corpus import Corpus
from simul.envs.rewards import DEFAULT_REWARD, REWARDS, find_reward
from simul.files import Lines, read_aligned

SEEDS = range(3)
SHORT = Settings(iterations=4, episodes=64, learning_rate=0.02)
VARIANTS = {
    "warm-start": replace(SHORT, iterations=0),
    **{agent: replace(SHORT, agent=agent) for agent in AGENTS},
    **{reward: replace(SHORT, reward=reward) for reward in REWARDS if reward != DEFAULT_REWARD},
}


def improved(engine: Engine, corpus: Corpus, settings: Settings) -> LearnedPolicy:
    """The model's policy after the last round. Its dial is not set again, so a drift of the lag shows."""
    policy = learned_policy(engine.model.pack)
    torch.manual_seed(settings.seed)
    player = Player(engine, corpus, find_reward(settings.reward), policy.hidden_states)
    learner = LEARNERS[settings.agent](policy, player, settings)
    for number in range(settings.iterations):
        learner.play_round(number + 1)
    return policy


def over_seeds(engine: Engine, corpus: Corpus, settings: Settings, test: Lines) -> Row:
    seeds = SEEDS if settings.iterations else SEEDS[:1]
    policies = (improved(engine, corpus, replace(settings, seed=seed)) for seed in seeds)
    runs = [scored(Translator(engine, policy, DEFAULT_LAG), *test)[0] for policy in policies]
    return {metric: _spread([float(run[metric] or 0) for run in runs]) for metric in runs[0]}


def _spread(values: list[float]) -> str:
    return f"{fmean(values):.2f}" + (f" ± {stdev(values):.2f}" if len(values) > 1 else "")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="source text to train on")
    parser.add_argument("learners", nargs="*", choices=list(VARIANTS), help="default: all")
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--reference", type=Path, required=True)
    add_model_options(parser)
    options = parser.parse_args()
    loaded, lines = load_engine(options), read_aligned(options.source, options.reference)
    text = Corpus(loaded, options.text)
    rows = [
        {"learner": name, **over_seeds(loaded, text, VARIANTS[name], lines)} for name in options.learners or VARIANTS
    ]
    print(Table(f"Agents and rewards at lag {DEFAULT_LAG}", rows))
