import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from simul.model.pack import ADAPTER
from tests.miniature import toy_sentences

TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
ON_LOOPBACK = ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    (folder / "talk.en").write_text("\n".join(toy_sentences(41)))
    return folder


@pytest.fixture(scope="module")
def adapt(folder, tiny_folder):
    """Gives stdout and each rank's record. By the first rank's clock, a minute is six steps."""

    def adapt(out, **environment):
        command = [*TORCHRUN, *ON_LOOPBACK, Path(__file__).with_name("recorded_rank.py"), "adapt", "--out", out]
        command += ["--model", tiny_folder, "--source", "talk.en", "--minutes", "1", "--batch-words", "40"]
        done = subprocess.run(
            command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, timeout=600, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout, *(torch.load(folder / f"{rank}.pt") for rank in range(2))

    return adapt


@pytest.fixture(scope="module")
def unbroken(adapt):
    return adapt("unbroken")


def test_ranks_average_different_gradients_and_keep_equal_weights(unbroken):
    _, first, second = unbroken
    assert len(first["own"]) == len(second["own"]) == 6
    for step in range(6):
        assert not torch.allclose(first["own"][step], second["own"][step])
        torch.testing.assert_close(first["averaged"][step], (first["own"][step] + second["own"][step]) / 2)
        assert torch.equal(first["weights"][step], second["weights"][step])
    assert not torch.equal(first["weights"][0], first["weights"][-1])


def test_only_the_first_rank_writes(unbroken):
    output, first, second = unbroken
    assert (output, first["status"], second["status"]) == ("unbroken\n", 0, 0)
    assert (first["writes"], second["writes"]) == (["save", "save", "write_pack"], [])


def test_a_stopped_run_resumes_on_every_rank(adapt, unbroken, folder):
    adapt("resumed", STOP_AFTER="4")
    _, *records = adapt("resumed")
    for resumed, whole in zip(records, unbroken[1:], strict=True):
        assert torch.equal(torch.stack(resumed["own"]), torch.stack(whole["own"][3:]))
    assert (folder / "resumed" / ADAPTER).read_bytes() == (folder / "unbroken" / ADAPTER).read_bytes()
    assert not list(folder.glob("*.checkpoint"))
