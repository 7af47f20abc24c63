import numpy as np
import pytest
import torch

from simul.agents import warm_start
from simul.agents.learned import LearnedPolicy
from tests.agents.toy import toy_player


@pytest.fixture(scope="session")
def warm_weights(tiny_engine):
    samples = warm_start.collect(toy_player(tiny_engine, 200), range(200), np.random.default_rng(0))
    torch.manual_seed(0)
    return warm_start.fit(samples, np.float32([1])).weights


@pytest.fixture
def policy(warm_weights):
    """A policy as the warm start leaves it, for a test to change."""
    return LearnedPolicy({name: array.copy() for name, array in warm_weights.items()})
