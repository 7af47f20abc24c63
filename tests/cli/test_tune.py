import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sacrebleu

from simul.tuning.tuners import TUNERS

TUNE = ("tune", "lists", "--reference", "reference", "--out", "tuned.json")
SMALL = """\
1 ||| c ||| lm= -1 tm= 0 0 ||| -1
0 ||| a ||| lm= -2 tm= 1 0 ||| -2
0 |||  ||| lm= -1 tm= 0 0 rare= 1 ||| -1
1 ||| d ||| lm= -1 tm= 0 1 ||| -1
"""


@pytest.fixture
def references(run):
    """Writes lists whose totals mislead. The fewer words are wrong, the more `tm`'s first value exceeds its second."""
    rng = np.random.default_rng(0)
    sentences = [[f"w{word}" for word in rng.permutation(50)[:10]] for _ in range(20)]
    with Path("lists").open("w") as file:
        for number, words in enumerate(sentences):
            for wrong in rng.permutation(5):
                lm, noise = rng.normal(size=2) * 100
                text = " ".join(["x"] * wrong + words[wrong:])
                rare = "rare= 1" if rng.random() < 0.1 else ""
                print(f"{number} ||| {text} ||| lm= {lm} tm= {noise - wrong / 10} {noise} {rare} ||| {lm}", file=file)
    lines = [" ".join(words) for words in sentences]
    Path("reference").write_text("\n".join(lines) + "\n\n")
    return lines


@pytest.fixture
def rerank(run):
    def rerank(weights, **fields):
        Path("small").write_text(SMALL)
        Path("weights.json").write_text(json.dumps({"format": 1, "weights": weights} | fields), "utf-8-sig")
        return run("rerank", "small", "--weights", "weights.json")

    return rerank


@pytest.mark.parametrize("option", [*(f"--method={name}" for name in TUNERS), "--metric=chrF", "--metric=meteor"])
def test_tuned_weights_rerank_to_the_references(run, references, option):
    if "meteor" in option:
        pytest.importorskip("nltk")
    status, out, err = run(*TUNE, option)
    assert (status, out) == (0, "tuned.json\n")
    assert ("exact search would be too large" in err) == ("lp-mert" in option)
    assert run("rerank", "lists", "--weights", "tuned.json") == (0, "\n".join(references) + "\n", "")
    assert json.loads(Path("tuned.json").read_text())["sparse"] == ["rare"]


def test_the_reported_scores_are_sacrebleus_with_several_references(run, references):
    first, second = [line.replace("w1", "y") for line in references], [f"x x {line[8:]}" for line in references]
    Path("reference").write_text("\n".join(first))
    Path("second").write_text("\n".join(second))
    err = run(*TUNE, "--reference", "second", "--method=pro")[2]
    outputs = [run("rerank", "lists", *options)[1].splitlines() for options in ([], ["--weights=tuned.json"])]
    before, after = (sacrebleu.corpus_bleu(output, [first, second]).score for output in outputs)
    assert f"BLEU {before:.2f} -> {after:.2f}" in err


def test_tuning_goes_on_from_weights_that_lack_a_new_feature(run, references):
    Path("old.json").write_text('{"format": 1, "weights": {"tm": [2, -2]}}')
    err = run(*TUNE, "--weights=old.json", "--method=mira")[2]
    assert "no weight is given for 'lm', 'rare'" in err
    assert json.loads(Path("tuned.json").read_text())["weights"] == {"lm": 0, "tm": [2, -2], "rare": 0}


def test_without_weights_the_first_highest_total_wins(run):
    Path("small").write_text(SMALL)
    assert run("rerank", "small") == (0, "\nc\n", "")


def test_edited_weights_apply_by_name(rerank):
    assert rerank({"rare": -5, "tm": [0, 1], "lm": 1}) == (0, "a\nd\n", "")


def test_sparse_features_may_be_on_one_side_only(rerank):
    status, out, err = rerank({"lm": 1, "tm": [0, 1], "other": 1}, sparse=["other"])
    assert (status, out) == (0, "\nd\n")
    assert "no weight is given for 'rare'; the lists have no feature 'other'" in err


@pytest.mark.parametrize(
    ("weights", "fields", "cause"),
    [
        ({"LM": 1, "tm": [1, 1], "rare": 0}, {}, "no weight is given for 'lm'; the lists have no feature 'LM'"),
        ({"lm": 1, "tm": [1, 1], "length": 1}, {}, "no feature 'length'"),
        ({"lm": 1, "tm": 1}, {}, "'tm' has 2 values in the lists, but 1"),
        ({"lm": "1"}, {}, "not a weights file"),
        ({"lm": float("nan")}, {}, "not a weights file"),
        ({"lm": 1e300}, {}, "'lm' must be within"),
        ({}, {"format": 2}, "format 2"),
        ({}, {"lm": 1}, "unknown field `lm`"),
    ],
)
def test_unfit_weights_give_one_line(rerank, weights, fields, cause):
    status, out, err = rerank(weights, **fields)
    [line] = err.splitlines()
    assert (status, out) == (1, "")
    assert cause in line


@pytest.mark.parametrize(
    ("lists", "options", "cause"),
    [
        ("\n", "", "holds no hypotheses"),
        (SMALL + "oops", "", "lists, line 5"),
        (SMALL + "2 ||| ä ||| lm= 1 ||| 0", "", "not UTF-8"),
        (SMALL + "2 ||| a ||| lm= 1 ||| 0", "", "3 lists, but reference has 2 lines"),
        ("0 ||| a ||| lm= 1 ||| 0", "", "1 lists, but reference has 2 lines"),
        ("0 ||| a ||| ||| 0\n1 ||| a ||| ||| 0", "", "no features"),
        ("0 ||| a |||\n1 ||| a ||| " + "1 " * 2001, "", "2001 features are too many"),
        (SMALL, "--out lists", "is an input"),
        (SMALL, "--out .", "is a folder"),
        (SMALL, "--seed -1", "seed must be"),
        (SMALL, "--beam 5", "for lp-mert"),
        (SMALL, "--method pro --restarts 5", "not pro"),
        (SMALL, "--method lp-mert --cosine nan", "cosine must be"),
        (SMALL, "--method lp-mert --exact --beam 5", "not exact"),
        (SMALL, "--metric chrf --tokenize zh", "for --metric bleu"),
        (SMALL, "--metric meteor", "simul-mt[meteor]"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_mistake_gives_one_line_and_no_weights(run, monkeypatch, lists, options, cause):
    monkeypatch.setitem(sys.modules, "nltk.stem.snowball", None)
    Path("lists").write_text(lists, "latin-1")
    Path("reference").write_text("a\nd\n")
    status, out, err = run(*TUNE, *options.split())
    [line] = err.splitlines()
    assert (status, out) == (1, "")
    assert cause in line
    assert not Path("tuned.json").exists()


def test_lists_without_totals_need_weights(run):
    Path("lists").write_text("0 ||| a ||| p(e)=-1 p(f|e)=-2\n0 ||| b c d e ||| p(e)=-2 p(f|e)=-1\n")
    Path("reference").write_text("b c d e\n")
    assert "weights are needed" in run("rerank", "lists")[2]
    run(*TUNE)
    assert run("rerank", "lists", "--weights=tuned.json") == (0, "b c d e\n", "")


def test_the_live_path_imports_no_tuning():
    code = "import sys, simul.api, simul.cli; simul.cli._parser(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "simul.cli.tune" in modules
    assert "simul.tuning" not in modules
