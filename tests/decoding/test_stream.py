from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simul import SimulError
from simul.api import Translator
from tests.miniature import toy_sentences, toy_translation


@pytest.fixture(scope="module")
def translator(tiny_engine):
    return Translator(tiny_engine, "wait-k", 2)


def released(updates):
    return [(u.segment, u.heard, u.stable, u.end) for u in updates if u.stable or u.end]


def text(updates):
    return "".join(update.stable for update in updates)


@given(st.integers(0, 999), st.sets(st.integers(0, 30)), st.integers(0, 4), st.sampled_from(["auto", "client"]))
def test_chunking_changes_neither_text_nor_delays(translator, seed, cuts, lag, segments):
    words = " ".join(toy_sentences(2, seed)).split()
    edges = [0, *sorted(cut for cut in cuts if cut < len(words)), len(words)]
    stream, updates = translator.stream(lag, segments), []
    for start, end in pairwise(edges):
        updates += stream.send(" ".join(words[start:end]), end=end == len(words))
        assert updates[-1].heard == end
    assert released(updates) == released(translator.stream(lag, segments).send(" ".join(words), end=True))


def test_words_come_while_the_sentence_is_spoken(translator):
    stream, speech = translator.stream(), "the dog sees the ship. the bed hears."
    said = [text(stream.send(word)) for word in speech.split()]
    assert said == ["", "der", " Hund", " sieht", " das Schiff.", "", " das", " Bett hört."]


def test_sentences_become_numbered_segments(translator):
    sentences = toy_sentences(3)
    updates = translator.stream().send(" ".join(sentences))
    assert [update.segment for update in updates if update.end] == [0, 1, 2]
    assert text(updates) == " ".join(map(toy_translation, sentences))


def test_closing_releases_the_rest_once(translator):
    stream = translator.stream(lag=10)
    assert text(stream.send("the dog sees")) == ""
    updates = stream.close()
    assert text(updates).startswith("der Hund sieht")
    assert (updates[-1].end, updates[-1].heard) == (True, 3)
    assert released(stream.close()) == []


@pytest.mark.parametrize("segments", ["auto", "client"])
def test_silence_is_answered_with_no_text(translator, segments):
    stream = translator.stream(segments=segments)
    for updates in stream.send(""), stream.send(" \n\t"), stream.send("", end=True):
        assert [(update.stable, update.heard) for update in updates] == [("", 0)]
    assert stream.close() == []


def test_an_end_just_after_the_length_limit_counts_once(translator):
    stream = translator.stream(segments="client")
    updates = stream.send("the dog sees and " * 50) + stream.send(end=True) + stream.send("the dog sees.", end=True)
    assert [update.segment for update in updates if update.end] == [0, 1]


def test_long_segments_make_a_smaller_batch(translator):
    stream = translator.stream(segments="client")
    stream.feed("the dog sees and " * 500)
    assert (len(stream.runnable(16)), len(stream.batch(16))) == (10, 2)


def test_endless_speech_is_cut_into_segments(translator):
    updates = translator.stream().send("the dog sees and " * 20)
    assert any(update.end for update in updates)
    assert updates[-1].heard == 80


def test_refused_text_changes_nothing(translator):
    stream = translator.stream()
    with pytest.raises(SimulError, match="Unicode"):
        stream.send("the \ud800")
    assert text(stream.send("the dog sees.")) == "der Hund sieht."


def test_each_line_gets_one_translation_in_order(translator):
    lines = ["", "the dog sees.", "  ", "1 2 " * 250, "the door hears."]
    translations = list(translator.translate(iter(lines)))
    assert [line.text for line in translations] == [
        "",
        "der Hund sieht.",
        "",
        lines[3].strip(),
        "die Tür hört.",
    ]
    assert [len(line.delays) for line in translations] == [0, 3, 0, 500, 3]
    assert translations[3].delays[-1] == 500
    assert translations[4].delays == (2, 3, 3)


def partials(sentences):
    """As a recogniser that calls nothing stable before its utterance is over."""
    words = " ".join(sentences).split()
    return [("", " ".join(words[:length])) for length in range(1, len(words) + 1)] + [(" ".join(words), "")]


@given(st.integers(0, 999))
def test_tentative_words_are_translated_early_and_once(translator, seed):
    sentences, stream = toy_sentences(4, seed), translator.stream()
    *early, last = [stream.send(*update) for update in partials(sentences)]
    early = [update for updates in early for update in updates]
    assert text(early)
    assert {update.heard for update in early} == {0}
    assert text(early + last) == text(translator.stream().send(" ".join(sentences)))
    assert (last[-1].heard, last[-1].tentative) == (stream.received, "")


def test_tentative_output_is_replaced_and_leaves_no_trace(translator):
    stream = translator.stream()
    updates = stream.send("the dog", "sees the ship. the")
    assert (text(updates), updates[-1].tentative) == ("der", " Hund sieht das")
    assert stream.send()[-1].tentative == ""
    assert text(stream.send("hears the bed.")) == " Hund hört das Bett."
    assert stream.send(tentative="the door sees. the")[-1].tentative == " die Tür"
    assert translator.stream(tentative=False).send("the dog", "sees the ship.")[-1].tentative == ""


def test_a_pause_releases_tentative_words_and_they_are_not_doubled(translator):
    stream = translator.stream(lag=9)
    stream.send("the dog", "sees")
    assert text(stream.close()).startswith("der Hund sieht")
    assert released(stream.send("sees", end=True)) == []


@given(st.integers(0, 999), st.integers(0, 9), st.sampled_from(["auto", "client"]))
def test_a_snapshot_goes_on_where_the_stream_was(translator, seed, cut, segments):
    sentences = toy_sentences(3, seed)
    words = " ".join(sentences).split()
    first, second = translator.stream(3, segments), translator.stream(3, segments)
    updates = first.send(" ".join(words[:cut]))
    second.restore(first.snapshot())
    updates += second.send(" ".join(words[cut:]), end=True)
    assert text(updates) == text(translator.stream(3, segments).send(" ".join(words), end=True))
    assert " ".join(update.source for update in updates if update.end) == " ".join(words)
    assert updates[-1].heard == len(words)
