"""The supervised start: the judge learns from hindsight which candidates were safe to write."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from simul.agents import learned
from simul.agents.fixed import write_if
from simul.agents.networks import new_layers
from simul.agents.rollouts import Player
from simul.decoding.hindsight import Candidate, agreements
from simul.decoding.observation import Feature
from simul.decoding.policy import Action

PREDICTIONS = 0.06  # often enough to learn what a guess shows
JUDGE_WIDTHS = (96, 32, 1)
EPOCHS, BATCH, MIN_STEPS = 4, 512, 300
STATE_DROPOUT = 0.15
WRITE_WEIGHTS = {learned.SAFETY: 3.0, learned.BEHIND: 1.8, learned.DEBT: 0.7}
PREDICT_BIAS = -4.0

type Samples = dict[str, Tensor]  # the judge's inputs and targets


def collect(player: Player, lines: Sequence[int], random: np.random.Generator) -> Samples:
    """Play with a noisy confidence rule, and label every candidate that was seen."""
    inputs: list[np.ndarray] = []
    seen: list[Candidate] = []

    def choose(numbers: np.ndarray, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        can_write = masks[:, Action.WRITE] & (observations[:, Feature.COMPLETE] == 0)
        inputs.append(learned.judge_inputs(observations[can_write]).astype(np.float16))
        seen.extend(Candidate.of(player.env.episodes[number].segment.sentence) for number in numbers[can_write])
        urge = learned.log_odds(observations[:, Feature.WEAKEST]) + 0.5 * learned.pace(observations, 1.0)[0]
        actions = write_if(urge + random.logistic(size=len(masks)) > 0, masks)
        return np.where(masks[:, Action.PREDICT] & (random.random(len(masks)) < PREDICTIONS), Action.PREDICT, actions)

    player.play(lines, random.choice(learned.DIAL_LAGS[:-1], len(lines)), choose)
    return {
        "inputs": torch.from_numpy(np.concatenate(inputs)) if inputs else torch.zeros(0),
        "targets": torch.tensor(agreements(player.engine, seen)),
    }


def fit(samples: Samples, ratio: np.ndarray) -> learned.LearnedPolicy:
    """`ratio` holds the number of source words for each target word."""
    weights = _fit_judge(samples["inputs"], samples["targets"])
    weights |= new_layers("head", learned.HEAD_INPUTS, 16, len(Action))
    weights["head.direct"] = torch.zeros(learned.HEAD_INPUTS, len(Action))
    for column, weight in WRITE_WEIGHTS.items():
        weights["head.direct"][column, Action.WRITE] = weight
        weights["head.direct"][column, Action.PREDICT] = weight / 2  # so it is likeliest where READ and WRITE tie
    arrays = {name: tensor.numpy(force=True) for name, tensor in weights.items()}
    arrays["head.1.bias"][Action.PREDICT] = PREDICT_BIAS
    dial = np.linspace(-1, -3, len(learned.DIAL_LAGS), dtype=np.float32)
    return learned.LearnedPolicy(arrays | {"ratio": ratio, "dial": dial})


def _fit_judge(inputs: Tensor, targets: Tensor) -> dict[str, Tensor]:
    some = inputs[torch.randperm(len(inputs))[:20_000]].float()
    mean, spread = some.mean(0), some.std(0, correction=0) + 1e-3
    # The states far outnumber the features, and would drown them.
    states = slice(len(learned.EVIDENCE) + len(learned.PROBABILITIES), None)
    spread[states] *= 3
    weights = new_layers("judge", inputs.shape[1], *JUDGE_WIDTHS)
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.3, fused=True)
    steps = max(MIN_STEPS, EPOCHS * len(inputs) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, steps, pct_start=0.1, cycle_momentum=False)
    kept = F.dropout(torch.ones(8 * BATCH, inputs[0, states].numel()), STATE_DROPOUT)  # drawing afresh is slow
    for _ in range(steps):
        batch = torch.randint(len(inputs), (BATCH,))
        standard = (inputs[batch].float() - mean) / spread
        standard[:, states] *= kept[torch.randint(len(kept), (BATCH,))]
        F.binary_cross_entropy_with_logits(learned.judge(weights, standard), targets[batch]).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    first = weights["judge.0.weight"] / spread.unsqueeze(1)
    return weights | {"judge.0.weight": first, "judge.0.bias": weights["judge.0.bias"] - mean @ first}
