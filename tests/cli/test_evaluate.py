import json

import pytest

from simul.agents.fixed import FAMILIES
from simul.evaluation.instances import Instance, read_log, write_log
from simul.evaluation.runs import METRIC_NAMES
from tests.miniature import toy_sentences, toy_translation

SOURCES = toy_sentences(8)


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "test.en").write_text("\n".join(SOURCES), "utf-8")
    # Editors leave blank lines at the end of one file and not of the other.
    (tmp_path / "test.de").write_text("\n".join(map(toy_translation, SOURCES)) + "\n\n \n", "utf-8")
    for delay in 1, 2:
        write_log(tmp_path / f"k={delay}" / "instances.log", [Instance("a b c", "x y", "x y", (delay, 3))])


@pytest.fixture
def evaluate(run, model):
    return lambda *options: run("eval", "--source=test.en", "--reference=test.de", "--out=out", *model, *options)


def curve(folder):
    return json.loads((folder / "out" / "curve.json").read_text())


def points(folder):
    return [(row["policy"], row["setting"]) for row in curve(folder)]


def test_each_kind_of_policy_runs_at_its_own_settings(evaluate, tmp_path, translator):
    (tmp_path / "own.py").write_text("from simul.agents.fixed import wait_k as policy\n")
    policies = ["--policy=wait-k", "--policy=own:policy,batch", "--policy=alignatt", "--policy=wait-k"]
    status, out, _ = evaluate(*policies, "--lag", "2,3.5", "--log", "peer=k=1/instances.log")
    assert status == 0
    assert points(tmp_path) == [
        *((name, lag) for name in ("wait-k", "own:policy") for lag in (2, 3.5)),
        ("batch", None),
        *(("alignatt", knob) for knob in FAMILIES["alignatt"].grid),
        ("peer", None),
    ]
    first = curve(tmp_path)[0]
    logged = [(entry.prediction, entry.delays) for entry in read_log(tmp_path / "out" / first["log"])]
    assert logged == list(translator.translate(SOURCES))
    assert out.splitlines()[1].split()[:3] == ["wait-k", "2", f"{first['bleu']:.2f}"]
    for part in "model:", "base:", "precision:fp32", "window:8", "data:test.en", "sentences:8", "simul:":
        assert part in first["signature"]
    assert {"curve.png", "report.html"} <= {path.name for path in (tmp_path / "out").iterdir()}


def test_a_bare_model_gets_the_portable_policy(evaluate, tmp_path):
    assert evaluate("--lag", "2,3")[0] == 0
    assert points(tmp_path) == [("learned", 2), ("learned", 3), ("wait-k", 2), ("wait-k", 3)]


def test_logs_alone_need_no_model(run, tmp_path):
    logs = ["--log=peer=k=1/instances.log", "--log=peer=k=2/instances.log", "--log=k=2/instances.log"]
    assert run("eval", *logs, "--baseline", "peer", "--model", "./absent", "--out", "out")[0] == 0
    assert points(tmp_path) == [("peer", "k=1"), ("peer", "k=2"), ("k=2", None)]


def test_a_log_cannot_join_a_policys_curve(evaluate):
    status, _, err = evaluate("--log", "wait-k=k=1/instances.log")
    assert status == 1
    assert "wait-k names both a policy and a log" in err


def test_docids_make_each_talk_one_stream(evaluate, tmp_path, translator):
    (tmp_path / "test.docids").write_text("first\n" * 5 + "second\n" * 3 + "\n")
    status, _, err = evaluate("--docids=test.docids", "--policy=wait-k", "--lag=2")
    assert (status, len(err.splitlines())) == (0, 1)
    (row,) = curve(tmp_path)
    logged = read_log(tmp_path / "out" / row["log"])
    assert [entry.source for entry in logged] == SOURCES
    assert "talks:2" in row["signature"]
    for talk in logged[:5], logged[5:]:
        stream, text, delays = translator.stream(), "", []
        words = " ".join(entry.source for entry in talk).split()
        for heard, word in enumerate(words, 1):
            before = text.split()
            text += "".join(update.stable for update in stream.send(word, end=heard == len(words)))
            delays = [delays[n] if before[n : n + 1] == [new] else heard for n, new in enumerate(text.split())]
        assert [word for entry in talk for word in entry.prediction.split()] == text.split()
        assert [delay + len(words) - entry.talk_end for entry in talk for delay in entry.delays] == delays


@pytest.mark.parametrize(
    ("docids", "message"),
    [
        ("a\n" * 7, "has 7 lines, but the test set has 8"),
        ("talk\n" + "a\n" * 8, "has 9 lines, but the test set has 8"),
        ("a\nb\n" * 4, "line 3: talk a comes back"),
        ("a\n\n" + "a\n" * 6, "line 2: there is no talk's name"),
    ],
)
def test_docids_that_do_not_fit_are_refused(evaluate, tmp_path, docids, message):
    (tmp_path / "test.docids").write_text(docids)
    status, _, err = evaluate("--docids=test.docids")
    assert status == 1
    assert message in err


def test_an_overlong_talk_is_refused(evaluate, tmp_path):
    (tmp_path / "test.en").write_text(("a " * 4000 + "\n") * 8)
    (tmp_path / "test.docids").write_text("a\n" * 8)
    assert "talk a has 32000 words" in evaluate("--docids=test.docids")[2]


def test_timed_input_adds_seconds_and_flicker_and_can_wait_for_stable_text(evaluate, run, tmp_path):
    """A word is spoken each second, and is stable twelve words later."""
    words = " ".join(SOURCES).split()
    windows = ((max(0, end - 12), end) for end in range(1, len(words) + 1))
    lines = (f"{end}000 {start}000 {end}000 {' '.join(words[start:end])}" for start, end in windows)
    (tmp_path / "test.en").write_text("\n".join(lines), "utf-8")
    status, out, _ = evaluate("--from=elitr", "--with-stable-only", "--policy=wait-k", "--lag=2")
    assert status == 0
    assert points(tmp_path) == [("wait-k", 2), ("wait-k (stable only)", 2)]
    eager, waiting = rows = curve(tmp_path)
    assert 0 < eager["yaal_s"] < waiting["yaal_s"] - 4
    assert waiting["yaal_s_ca"] > waiting["yaal_s"] == pytest.approx(12 + 2, abs=2)
    assert waiting["flicker"] == 0
    assert "LAAL (s, CA)" in out

    logs = [f"--log=out/{row['log']}" for row in rows]
    assert run("eval", *logs, "--log=k=1/instances.log", "--out=out")[0] == 0
    for before, again in zip(rows, curve(tmp_path), strict=False):
        assert all(again[name] == value for name, value in before.items() if name in METRIC_NAMES)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--with-stable-only"], "name its format"), (["--from=srt", "--docids=test.en"], "is one talk")],
)
def test_options_for_another_kind_of_source_are_refused(evaluate, options, message):
    status, _, err = evaluate(*options)
    assert status == 1
    assert message in err
