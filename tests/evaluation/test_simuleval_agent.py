"""SimulEval drives our agent, from the interpreter in SIMULEVAL_PYTHON."""

import csv
import json
from pathlib import Path

import pytest

import simul
from simul.cli import main
from simul.evaluation.instances import read_log
from tests.evaluation import test_simuleval
from tests.miniature import toy_sentences, toy_translation
from tests.server.harness import running

pytestmark = test_simuleval.pytestmark

AGENT = Path(__file__).parents[2] / "examples" / "simuleval_agent.py"
METRICS = ["AL", "LAAL", "DAL", "AP"]
LATE_STOP = "the dog sees the ship ."  # at a short lag, the stop comes after its word is written


@pytest.fixture
def files(tmp_path):
    sources = toy_sentences(20, seed=1)
    (tmp_path / "test.en").write_text("\n".join([*sources, LATE_STOP]), "utf-8")
    (tmp_path / "test.de").write_text("\n".join(map(toy_translation, [*sources, "the dog sees the ship."])), "utf-8")
    return tmp_path / "test.en", tmp_path / "test.de"


@pytest.fixture
def drive(tiny_folder, files, tmp_path):
    def drive(policy, lag, *options):
        out = tmp_path / "theirs"
        with running({"en-de": simul.load(model=tiny_folder, device="cpu:0", policy=policy)}) as server:
            agent = ["--agent", AGENT, "--url", f"{server.url}?lag={lag}", *options]
            scoring = ["--source", files[0], "--target", files[1], "--output", out, "--latency-metrics", *METRICS]
            test_simuleval.run_python("-m", "simuleval.cli", *agent, *scoring)
        [scores] = csv.DictReader((out / "scores.tsv").read_text().splitlines(), delimiter="\t")
        return {name.lower(): float(scores[name]) for name in ["BLEU", *METRICS]}, read_log(out / "instances.log")

    return drive


@pytest.mark.parametrize(("policy", "lag"), [("wait-k", 1), ("learned", 3)])
def test_simuleval_reports_what_eval_does(drive, tiny_folder, files, tmp_path, policy, lag):
    options = ["--source", files[0], "--reference", files[1], "--out", tmp_path, "--policy", policy, "--lag", lag]
    assert main(["eval", "--model", str(tiny_folder), "--device", "cpu:0", *map(str, options)]) == 0
    [row] = json.loads((tmp_path / "curve.json").read_text())

    scores, theirs = drive(policy, lag)
    ours = read_log(tmp_path / row["log"])
    assert [(each.prediction, each.delays) for each in theirs] == [(each.prediction, each.delays) for each in ours]
    assert scores == pytest.approx({name: row[name] for name in scores}, abs=1e-3)


def test_late_punctuation_can_be_a_word_of_its_own(drive):
    _, instances = drive("wait-k", 1, "--split-punctuation")
    assert instances[-1].prediction.endswith(" .")
