"""What every agent has in common."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from simul.agents.learned import DIAL_LAGS, LearnedPolicy, head
from simul.agents.networks import shared_tensors
from simul.agents.rollouts import Player
from simul.agents.settings import Settings


class Learner(ABC):
    """Improves the head of `policy` in place. The judge stays as the warm start left it."""

    def __init__(self, policy: LearnedPolicy, player: Player, settings: Settings, **helpers: Tensor) -> None:
        self.policy, self.player, self.settings, self.helpers = policy, player, settings, helpers
        self.head = shared_tensors(policy.weights, "head")
        groups = [{"params": list(weights.values())} for weights in (self.head, helpers) if weights]
        self.optimizer = torch.optim.Adam(groups, settings.learning_rate)

    @abstractmethod
    def improve(self, random: np.random.Generator) -> float:
        """Play one round and learn from it. Returns the round's mean reward."""

    def play_round(self, number: int) -> float:
        """Round `number`, from 1, at its own learning rate and with its own random numbers."""
        settings = self.settings
        self.optimizer.param_groups[0]["lr"] = (1 - (number - 1) / settings.iterations) * settings.learning_rate
        return float(self.improve(np.random.default_rng([settings.seed, 1, number])))

    def draw(self, random: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Lines and lags to play."""
        return random.integers(len(self.player.corpus), size=count), random.choice(DIAL_LAGS[1:-1], count)

    def sample(self, inputs: np.ndarray, shifts: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Actions drawn with the policy's probabilities."""
        return (head(self.policy.weights, inputs) + shifts + random.gumbel(size=shifts.shape)).argmax(1)

    def log_probabilities(self, inputs: Tensor, shifts: Tensor) -> Tensor:
        return (head(self.head, inputs) + shifts).log_softmax(1)

    def descend(self, loss: Tensor) -> None:
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()

    def state(self) -> dict[str, Any]:
        return {"helpers": self.helpers, "optimizer": self.optimizer.state_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        for name, tensor in state["helpers"].items():
            self.helpers[name].data.copy_(tensor)
        self.optimizer.load_state_dict(state["optimizer"])
