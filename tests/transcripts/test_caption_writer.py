import html
from itertools import pairwise

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simul.errors import SimulError
from simul.transcripts.caption_writer import CaptionWriter, write_captions

MARKUP = ["<i>", "</i>", "<script>", "-->", "&amp;", "{\\an8}", "NOTE", "7", "a<b", "\n\n"]
WORDS = st.lists(st.sampled_from(["der", "Hund,", "sieht.", "Donaudampfschifffahrt", "für", *MARKUP]), max_size=50)
SEGMENTS = st.lists(st.tuples(WORDS.map(" ".join), st.floats(0, 100), st.floats(0, 100)), max_size=5)


def parsed(text, format):
    """Each cue's start, end and lines, by an independent parser."""
    decoded = html.unescape if format == "vtt" else str  # pysubs2 leaves WebVTT's entities
    cues = pysubs2.SSAFile.from_string(text, format)
    return [(cue.start, cue.end, decoded(cue.text).replace("\u2060", "").split("\\N")) for cue in cues]


@pytest.mark.parametrize("format", ["srt", "vtt"])
@given(segments=SEGMENTS)
def test_cues_are_readable_and_hold_all_the_text(format, segments):
    text = write_captions(segments, format)
    cues = parsed(text, format)
    assert " ".join(line for *_, lines in cues for line in lines).split() == " ".join(s[0] for s in segments).split()
    assert text.count("-->") == len(cues)
    for start, end, lines in cues:
        assert 1000 <= end - start <= 7000
        assert len(lines) <= 2
        assert max(map(len, lines)) <= 42
    assert all(before[1] <= after[0] for before, after in pairwise(cues))


def test_the_files_are_as_the_formats_say():
    segments = [(" Hallo & so.", 1, 2.5), ("", 3, 4), ("Ja.", 3661, 3661.2)]
    assert write_captions(segments, "srt") == (
        "1\n00:00:01,000 --> 00:00:02,500\nHallo & so.\n\n2\n01:01:01,000 --> 01:01:02,000\nJa.\n\n"
    )
    assert write_captions(segments, "vtt") == (
        "WEBVTT\n\n00:00:01.000 --> 00:00:02.500\nHallo &amp; so.\n\n01:01:01.000 --> 01:01:02.000\nJa.\n\n"
    )
    with pytest.raises(SimulError, match="srt or vtt"):
        write_captions(segments, "ass")


def test_cues_and_lines_break_at_clauses():
    text = "Als wir ankamen, war das Haus schon ganz leer, und niemand wusste genau, wohin Dr. Lee gegangen war."
    assert [lines for *_, lines in parsed(write_captions([(text, 0, 7)], "srt"), "srt")] == [
        ["Als wir ankamen,", "war das Haus schon ganz leer,"],
        ["und niemand wusste genau,", "wohin Dr. Lee gegangen war."],
    ]


def test_wide_characters_count_twice_and_a_long_word_stays_whole():
    cues = parsed(write_captions([("東京。" * 20, 0, 6), (f"a {'x' * 90} b", 6, 9)], "vtt"), "vtt")
    lines = [line for *_, lines in cues for line in lines]
    assert lines[-3:] == ["a", "x" * 90, "b"]
    assert "".join(lines[:-3]) == "東京。" * 20
    assert all(len(line) <= 21 and line.endswith("。") for line in lines[:-3])


def test_slow_speech_is_split_and_follows_its_words():
    text = CaptionWriter("srt").cues("eins zwei, drei vier", [("once upon", 0, 4), ("that time", 10, 14)])
    assert parsed(text, "srt") == [(0, 4000, ["eins zwei,"]), (10_000, 14_000, ["drei vier"])]


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_markup_in_speech_reads_back_as_it_was(said, format):
    text = "<b>a</b> --> &lt; <00:00:01.000>" + " {\\an8}" * (format == "srt")
    assert said(format, write_captions([(text, 0, 2)], format)) == text
