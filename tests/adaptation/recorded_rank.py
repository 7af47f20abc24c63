"""`simul` as one rank under torchrun. It leaves a record of each step and of what it wrote, in RANK.pt.

Rank 1's clock runs a hundred times too fast. With STOP_AFTER, every rank stops after that many steps, as at Ctrl-C.
"""

import os
import sys
from itertools import count
from types import SimpleNamespace

import torch
from torch.nn.utils import parameters_to_vector

from simul.adaptation import adapt, ranks, training
from simul.checkpoints import Checkpoint
from simul.cli import main

RANK = int(os.environ["RANK"])
record = {"own": [], "averaged": [], "weights": [], "writes": []}


def average_gradients(weights, average=ranks.average_gradients):
    if len(record["own"]) == int(os.environ.get("STOP_AFTER", "-1")):
        raise KeyboardInterrupt
    record["weights"].append(parameters_to_vector(weights).detach())
    record["own"].append(parameters_to_vector(weight.grad for weight in weights))
    average(weights)
    record["averaged"].append(parameters_to_vector(weight.grad for weight in weights))


def record_calls(owner, name):
    original = getattr(owner, name)
    setattr(owner, name, lambda *arguments: record["writes"].append(name) or original(*arguments))


ranks.average_gradients = average_gradients
record_calls(Checkpoint, "save")
record_calls(adapt, "write_pack")
adapt.DEV_WORDS = {"cpu": 100}
training.CHECKS = 2
training.time = SimpleNamespace(monotonic=count(step=1000 if RANK else 10).__next__)
record["status"] = main(sys.argv[1:])
torch.save(record, f"{RANK}.pt")
