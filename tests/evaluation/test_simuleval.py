"""Our latencies against SimulEval's and OmniSTEval's, run by the interpreter in SIMULEVAL_PYTHON.

As a script, this makes the same comparison on the logs named on its command line.
"""

import json
import os
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase

import pytest

from simul.evaluation.alignment import align
from simul.evaluation.curve import Run, score
from simul.evaluation.instances import Instance, Timing, read_log, write_log
from simul.evaluation.latency import mean_latencies
from simul.evaluation.talks import Talk, resegment

pytestmark = pytest.mark.skipif(not os.environ.get("SIMULEVAL_PYTHON"), reason="SIMULEVAL_PYTHON is not set")


def run_python(*arguments):
    command = [os.environ["SIMULEVAL_PYTHON"], *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def assert_same_latencies(log):
    theirs = json.loads(run_python(Path(__file__).with_name("simuleval_scores.py"), log))
    ours = mean_latencies(read_log(log))
    assert ours == pytest.approx(theirs, abs=1e-9), f"{log}: {ours} != {theirs}"


def random_instances(seed, reads_everything=False):
    rng = random.Random(seed)

    def words(count):
        return " ".join(rng.choices("abcd", k=count))

    instances = [Instance("", "", "", ()), Instance("a b", "x", " spaced  oddly\n", (2,))]
    for _ in range(300):
        length = rng.randint(1, 20)
        written = rng.choice([0, 1, length, rng.randint(1, 25), 4 * length])
        earliest = length if reads_everything else rng.randint(0, length)
        delays = sorted(rng.randint(earliest, length) for _ in range(written))
        instances.append(Instance(words(length), words(written), words(rng.randint(0, 25)), tuple(delays)))
    return instances


@pytest.mark.parametrize(("seed", "reads_everything"), [(0, False), (1, False), (2, True)])
def test_latencies_equal_theirs(tmp_path, seed, reads_everything):
    write_log(tmp_path / "instances.log", random_instances(seed, reads_everything))
    assert_same_latencies(tmp_path / "instances.log")


def test_simuleval_scores_our_folder(tmp_path):
    instances = random_instances(3)
    write_log(tmp_path / "instances.log", instances)
    options = ["--score-only", "--output", tmp_path, "--latency-metrics", "AL", "LAAL", "DAL", "AP"]
    names, values = run_python("-m", "simuleval.cli", *options).splitlines()[-2:]
    theirs = dict(zip(names.lower().split(), map(float, values.split()[1:]), strict=True))
    row = score(Run("random", None, instances))
    assert theirs == pytest.approx({name: row[name] for name in ("bleu", "al", "laal", "dal", "ap")}, abs=1e-3)


def random_talk(name, surplus):
    """Our instances of a talk, and its segments and log for OmniSTEval. A source word lasts a second.

    Each sentence has a letter of its own, and a talk's outputs are all long or all short, so that mweralign and
    OmniSTEval's segmenter agree.
    """
    rng, sentences, references, words = random.Random(name), [], [], []
    for letter in ascii_lowercase:
        sentences.append(["word"] * rng.randint(1, 12))
        length = rng.randint(3, 9)
        references.append(" ".join([letter * 3, *letter * length, letter * 2]))
        words += [letter * 3, *letter * (length + surplus), letter * 2]
    talk = Talk(sentences, references)
    delays = sorted(min(len(talk.words), max(0, rng.randint(-20, len(talk.words) + 20))) for _ in words)
    instances = resegment(talk, words, delays, align(words, references))
    segments = [
        {"wav": name, "offset": len(talk.words) - entry.talk_end, "duration": entry.source_length}
        for entry in instances
    ]
    times = {"delays": [1000 * delay for delay in delays], "elapsed": [1000 * delay + 1500 for delay in delays]}
    return instances, segments, {"source": name, "prediction": " ".join(words), **times}


def timed(entry):
    elapsed = tuple(delay + 1.5 for delay in entry.delays)
    return replace(entry, timing=Timing(entry.source_length, entry.talk_end, entry.delays, elapsed, 0))


def test_long_form_scores_equal_omnistevals(tmp_path):
    instances, segments, logs = zip(random_talk("long", 3), random_talk("short", -2), strict=True)
    instances = [timed(entry) for talk in instances for entry in talk]
    (tmp_path / "segments.json").write_text(json.dumps([segment for talk in segments for segment in talk]))
    (tmp_path / "references.txt").write_text("".join(entry.reference + "\n" for entry in instances))
    (tmp_path / "talks.jsonl").write_text("".join(json.dumps(log) + "\n" for log in logs))
    theirs = json.loads(run_python(Path(__file__).with_name("omnisteval_scores.py"), tmp_path))
    expected = {"bleu": theirs["bleu"], "chrf": theirs["chrf"], "ap": theirs["long_ap"]}
    expected |= {name: theirs[f"long_{name}"] / 1000 for name in ("al", "laal", "dal", "yaal")}
    for name in "laal", "yaal":
        expected |= {f"{name}_s": expected[name], f"{name}_s_ca": theirs[f"ca_long_{name}"] / 1000}
    row = score(Run("random", None, instances))
    assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-9)
    assert min(delay for entry in instances for delay in entry.delays) < 0


if __name__ == "__main__":
    for path in sys.argv[1:]:
        assert_same_latencies(path)
        print(f"{path}: equal")
