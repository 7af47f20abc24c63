from itertools import count

import pytest

from simul.agents.fixed import wait_k
from simul.decoding.stream import Stream
from simul.errors import SimulError
from simul.evaluation import recordings
from simul.evaluation.curve import Run, score
from simul.evaluation.locating import locate_references
from simul.evaluation.recordings import Recording, erasure, read_recording, translate_recording, without_tentative
from simul.evaluation.talks import Talk
from simul.transcripts.playback import Pause
from simul.transcripts.speech import Speech
from tests.miniature import toy_sentences, toy_translation


@pytest.mark.parametrize(
    ("before", "after", "erased"),
    [("", "a", 0), ("a b", "a b, c", 0), ("a b c", "a x c", 2), ("a bc", "a bd", 1), (" a b", "", 2)],
)
def test_erasure_counts_the_words_taken_back(before, after, erased):
    assert erasure(before, after) == erased


def test_times_and_flicker_of_a_worked_example(tiny_engine, monkeypatch):
    """Numbers are copied. Each event takes 2 s to compute, so the later ones queue."""
    monkeypatch.setattr(recordings, "perf_counter", count(step=2).__next__)
    misheard = toy_sentences(1)[0]
    shown = Stream(tiny_engine, wait_k, 1).send(tentative=misheard)[-1].tentative.split()
    events = [
        Speech(tentative=misheard, arrived=12),
        Speech("1 2", end=True, arrived=13),
        Speech("3 4", end=True, arrived=25),
    ]
    references = ["1 2", "3 4"]
    recording = Recording(events, ["1", "2", "3", "4"], [(10, 11), (11, 12), (20, 22), (22, 24)], references)
    instances = list(translate_recording(tiny_engine, recording, Talk([["1", "2"], ["3", "4"]], references), wait_k, 1))
    assert [(entry.timing.delays, entry.timing.elapsed) for entry in instances] == [((3, 3), (6, 6)), ((5, 5), (7, 7))]
    assert [entry.delays for entry in instances] == [(2, 2), (2, 2)]
    row = score(Run("wait-k", 1, instances))
    # The second sentence is written after the talk's end, so YAAL leaves it out.
    assert [row[name] for name in ("laal_s", "laal_s_ca", "yaal_s", "yaal_s_ca")] == [4, 6.5, 2.5, 5.5]
    assert row["flicker"] == len(shown) / 4 > 0


def test_waiting_for_stable_text_ignores_pauses_while_words_are_held_back():
    events = [Speech("a", "b", arrived=1), Pause(4), Speech("b", arrived=5), Pause(8)]
    assert list(without_tentative(events)) == [Speech("a", arrived=1), Speech("b", arrived=5), Pause(8)]


def test_references_are_located_in_the_transcript(tiny_engine):
    first, second, third, fourth = toy_sentences(4)
    sources = [first, f"{second} {third}", fourth]
    references = [
        toy_translation(first),
        f"{toy_translation(second)} {toy_translation(third)}",
        toy_translation(fourth),
    ]
    talk = locate_references(tiny_engine, " ".join(sources).split(), references)
    assert talk.sentences == [source.split() for source in sources]


def test_speech_without_times_is_refused(tmp_path):
    (tmp_path / "talk").write_text('{"text": "hello there"}')
    with pytest.raises(SimulError, match="no words with times"):
        read_recording(tmp_path / "talk", "vosk", ["hallo"])
