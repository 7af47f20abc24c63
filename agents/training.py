"""`simul train`: a warm start, then rounds of an agent, keeping the policy that does best on dev."""

import json
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from simul.agents import warm_start
from simul.agents.catalog import learned_policy
from simul.agents.dial import set_dial
from simul.agents.learned import DIAL_LAGS, LearnedPolicy
from simul.agents.learner import Learner
from simul.agents.policy_gradient import Ppo, Reinforce
from simul.agents.rollouts import Player
from simul.agents.searn import Searn
from simul.agents.settings import Settings
from simul.checkpoints import Checkpoint
from simul.decoding.engine import Engine
from simul.decoding.guesser import train_guesser
from simul.envs.corpus import Corpus
from simul.envs.rewards import Reward, find_reward
from simul.errors import SimulError
from simul.files import Lines, atomically
from simul.model.card import card
from simul.model.hub import pinned
from simul.model.loading import weights_identity
from simul.model.pack import CARD, GUESSER, POLICY, write_pack
from simul.transcripts.words import split_words

LEARNERS: dict[str, type[Learner]] = {"reinforce": Reinforce, "ppo": Ppo, "searn": Searn}
CHECKS = 2  # dev scores after the warm start's
CURVE = "learning-curve.json"

type Curve = list[dict[str, Any]]


def train(
    engine: Engine,
    lines: Lines,
    out: Path,
    settings: Settings,
    *,
    reward: Reward | None = None,
    dev: Lines | None = None,
    command: str = "",
) -> Curve:
    """Write a pack that is the engine's with a new policy, and return the learning curve."""
    pack = engine.model.pack
    parts: dict[str, Path | bytes] = dict(pack.parts)
    if engine.context.guesser is None:
        guesser = train_guesser(lines[0])
        engine, parts[GUESSER] = Engine(engine.model, guesser, engine.window), guesser.to_bytes()
    inherited = None if settings.warm_start else learned_policy(pack)
    model = weights_identity(pack), engine.window, engine.model.arithmetic, inherited and inherited.to_bytes()
    checkpoint = Checkpoint(out, (model, settings, lines, dev))
    hidden_states = inherited.hidden_states if inherited else settings.features == "hidden"
    player, examiner = (
        Player(engine, Corpus(engine, *text), reward or find_reward(settings.reward), hidden_states)
        for text in _split(lines, dev, settings)
    )
    if inherited and POLICY not in pack.parts:  # the portable policy's is that of another pair
        inherited.weights["ratio"] = _length_ratio(examiner.corpus, range(len(examiner.corpus)))
    policy, curve = _learn(player, examiner, settings, checkpoint, inherited)

    kept = max(curve, key=lambda point: point.get("dev_reward", -np.inf))
    summary = f"On dev, before any round: {_describe(curve[0])}."
    if kept["iteration"]:
        summary += f"\nRound {kept['iteration']}, kept: {_describe(kept)}."
    parts |= {POLICY: policy.to_bytes(), CARD: card(pack, "Policy", command, summary)}
    write_pack(out, pinned(pack.with_window(engine.window).manifest), parts)
    with atomically(out / CURVE) as path:
        path.write_text(json.dumps(curve, indent=1) + "\n")
    checkpoint.remove()
    return curve


def _split(lines: Lines, dev: Lines | None, settings: Settings) -> list[Lines]:
    """The lines to train on and those to score on. A single line has to serve as both."""
    random = np.random.default_rng(settings.seed)
    training, scoring = (
        [pair for pair in zip(*text, strict=True) if pair[0].strip()] for text in (lines, dev or lines)
    )
    count = settings.dev_lines if dev else min(settings.dev_lines, max(1, len(scoring) // 2))
    chosen = set(random.permutation(len(scoring))[:count].tolist())
    if not dev and len(training) > 1:
        training = [pair for number, pair in enumerate(training) if number not in chosen]
    scoring = [scoring[number] for number in sorted(chosen)]
    return [([pair[0] for pair in text], [pair[1] for pair in text]) for text in (training, scoring)]


def _length_ratio(corpus: Corpus, lines: Sequence[int]) -> np.ndarray:
    sources = [corpus.sources[line] for line in lines]
    heard, written = (len(split_words(" ".join(text))) for text in (sources, corpus.references(lines)))
    return np.float32([heard / max(1, written)])


def _learn(
    player: Player, examiner: Player, settings: Settings, checkpoint: Checkpoint, inherited: LearnedPolicy | None
) -> tuple[LearnedPolicy, Curve]:
    state = checkpoint.load() or {"curve": []}
    curve: Curve = state["curve"]
    policy = _policy(state["policy"]) if curve else inherited or _warm_start(player, settings, checkpoint)
    torch.manual_seed(settings.seed)
    learner = LEARNERS[settings.agent](policy, player, settings)
    if curve:
        learner.restore(state["learner"])
    checks = np.linspace(0, settings.iterations, CHECKS + 1).round()
    rounds = range(len(curve), settings.iterations + 1)
    for iteration in (bar := tqdm(rounds, settings.agent, rounds.stop, unit="round", initial=rounds.start)):
        point: dict[str, Any] = {"iteration": iteration}
        if iteration:
            point["reward"] = learner.play_round(iteration)
        if iteration in checks:
            point["dev_reward"], point["dev_laal"] = set_dial(policy, examiner)
            bar.write(f"round {iteration} on dev: {_describe(point)}", bar.fp)
            if all(point["dev_reward"] > earlier.get("dev_reward", -np.inf) for earlier in curve):
                state["best"] = _tensors(policy)
        curve.append(point)
        checkpoint.save(state | {"policy": _tensors(policy), "learner": learner.state()})
    return _policy(state["best"]), curve


def _warm_start(player: Player, settings: Settings, checkpoint: Checkpoint) -> LearnedPolicy:
    """Each batch's samples are kept as they come, so this resumes too."""
    lines = np.resize(np.random.default_rng(settings.seed).permutation(len(player.corpus)), settings.warm_start)
    by_length = sorted(lines.tolist(), key=lambda line: len(player.corpus.sources[line]))
    batches = []
    with tqdm(desc="warm start", total=len(lines), unit="episode") as bar:
        for number, batch in enumerate(batched(by_length, settings.episodes, strict=False)):
            part = checkpoint.part(number)
            if (samples := part.load()) is None:
                samples = warm_start.collect(player, batch, np.random.default_rng([settings.seed, 0, number]))
                part.save(samples)
            batches.append(samples)
            bar.update(len(batch))
    samples = {name: torch.cat([batch.pop(name) for batch in batches]) for name in list(batches[0])}
    if not len(samples["targets"]):
        raise SimulError("the source has no sentence of two words or more")
    torch.manual_seed(settings.seed)
    return warm_start.fit(samples, _length_ratio(player.corpus, by_length))


def _describe(point: dict[str, Any]) -> str:
    lags = ", ".join(f"{lag}: {laal:.1f}" for lag, laal in zip(DIAL_LAGS, point["dev_laal"], strict=True))
    return f"mean reward {point['dev_reward']:.4f}; LAAL at lag {lags}"


def _tensors(policy: LearnedPolicy) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(array) for name, array in policy.weights.items()}


def _policy(tensors: dict[str, torch.Tensor]) -> LearnedPolicy:
    return LearnedPolicy({name: tensor.numpy().copy() for name, tensor in tensors.items()})
