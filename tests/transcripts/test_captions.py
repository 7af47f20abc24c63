import json
import re

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simul.transcripts.formats import read_speech

LINES = st.lists(st.lists(st.sampled_from(["no", "yeah", "so"]), min_size=1, max_size=3), min_size=1, max_size=6)


def captions(format, *texts):
    cues = "".join(f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{text}\n\n" for n, text in enumerate(texts))
    return cues if format == "srt" else "WEBVTT\n\n" + cues.replace(",000", ".000")


def rolling(lines):
    """As YouTube writes them: a new line under the last, and then for 10 ms alone."""
    cues, above = ["WEBVTT\nKind: captions\n"], " "
    for n, (first, *rest) in enumerate(lines):
        timed = first + "".join(f"<00:00:{n:02}.{k}00><c> {word}</c>" for k, word in enumerate(rest, 1))
        cues.append(f"00:00:{n:02}.000 --> 00:00:{n:02}.990 align:start position:0%\n{above}\n{timed}\n")
        above = " ".join([first, *rest])
        cues.append(f"00:00:{n:02}.990 --> 00:00:{n + 1:02}.000 align:start position:0%\n{above}\n \n")
    return "\n".join(cues)


def spoken_text(tree):
    """The text nodes of a W3C test's tree, except for ruby readings."""
    tree = re.sub(r"^(\| +)<rt>\n(?:\1 .*\n)*", "", tree, flags=re.MULTILINE)
    return "".join(re.findall(r'^\| +"(.*?)"\n', tree, re.MULTILINE | re.DOTALL)).split()


@pytest.mark.parametrize("format", ["srt", "vtt"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<v Ann><i>Tom</i> &amp;<br>Jerry&#39;s <c.red>AT&T</c>", "Tom & Jerry's AT&T"),
        ('{\\an8}<font color="red">up</font> {\\i1}here', "up here"),
        ("if a < b and c > d", "if a < b and c > d"),
        ("<ruby>東<rt>とう</rt>京<rt>きょう</rt></ruby>へ", "東京へ"),
        ("&gt;&gt; DR. LEE: Yes. &gt;&gt; No.", "Yes. No."),
        ("- Why?\n-Because.", "Why? Because."),
        ("[SPEAKER_01]: one\nSpeaker 2: two", "one two"),
        ("♪ [soft\nmusic] so (Laughter) yes\n(door slams)", "so yes"),
        ("Note: a[0] is (for NASA) less,\n-5 at 10:30", "Note: a[0] is (for NASA) less, -5 at 10:30"),
        ("42", "42"),
    ],
)
def test_only_speech_is_kept(said, format, text, expected):
    assert said(format, captions(format, text, "End.")) == f"{expected} End."


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_what_was_really_repeated_stays(said, format):
    texts = ["No.", "No.", "No.\nNever.", "We shall fight them there", "We shall fight them there"]
    assert said(format, captions(format, *texts)).split() == " ".join(texts).split()


@given(lines=LINES, is_trimmed=st.booleans())
def test_rolling_captions_give_each_line_once(said, lines, is_trimmed):
    text = rolling(lines).replace("\n \n", "\n\n") if is_trimmed else rolling(lines)
    assert said("vtt", text).split() == [word for line in lines for word in line]


@given(lines=LINES)
def test_rolling_captions_converted_to_srt_do_too(said, lines):
    text = pysubs2.SSAFile.from_string(re.sub(r"<.*?>", "", rolling(lines))).to_string("srt")
    assert said("srt", text).split() == [word for line in lines for word in line]


def test_roll_up_captions_and_copied_cues(said):
    texts = ["we are here to talk", "we are here to talk\nabout it", "about it\nnow"]
    assert said("srt", captions("srt", *texts)) == "we are here to talk about it now"
    assert said("vtt", captions("vtt", "once") * 2) == "once"


def test_words_are_timed_by_their_timestamps_or_their_letters(speech_in):
    first, second = speech_in("vtt", captions("vtt", "a bbb", "[Music] c <00:01.900>dddd"))
    assert (first.spans, second.spans, first.end) == (((0, 0.25), (0.25, 1)), ((1, 1.9), (1.9, 2)), False)


@pytest.mark.parametrize("format", ["srt", "vtt"])
@pytest.mark.parametrize("gap", ["\n", "\n \t\n", "\n\n\n\n"])
def test_cues_may_be_parted_carelessly(said, format, gap):
    assert said(format, captions(format, "one", "two", "three").replace("\n\n", gap)) == "one two three"


def test_srt_text_may_hold_a_blank_line(said):
    assert said("srt", captions("srt", "one\n\ntwo", "", "three\n\n4\n\nfive")) == "one two three 4 five"


def test_vtt_text_outside_a_cue_is_skipped_with_a_warning(said, caplog):
    assert said("vtt", captions("vtt", "one\n\nstray\n\nNOTE a comment", "two")) == "one two"
    assert caplog.messages == ["line 7 is outside any cue, and is skipped as players skip it"]


@pytest.mark.parametrize("name", ["entities", "tags", "text", "timestamps", "tree-building"])
def test_the_w3c_cases(data, name):
    path = data / "captions" / "w3c" / f"{name}.vtt"
    expected = [spoken_text(case["expectedTree"]) for case in json.loads(path.with_suffix(".json").read_bytes())]
    assert [speech.stable.split() for speech in read_speech(path)] == [words for words in expected if words]


@pytest.mark.parametrize(
    ("name", "cues"),
    [
        ("captions_with_bom.vtt", 4),
        ("metadata_headers.vtt", 2),
        ("sample.srt", 5),
        ("sample.vtt", 16),
        ("using_identifiers.vtt", 6),
    ],
)
def test_numbered_samples(data, name, cues):
    speeches = read_speech(data / "captions" / "webvtt-py" / name)
    assert [speech.stable for speech in speeches] == [f"Caption text #{n + 1}" for n in range(cues)]


@pytest.mark.parametrize(
    ("name", "words", "last"),
    [
        ("youtube-rolling.vtt", 14, "been"),
        ("webvtt-py/youtube_dl.vtt", 8, "telling"),
        ("webvtt-py/comments.vtt", 20, "kopp"),
        ("webvtt-py/cue_tags.vtt", 13, "amore"),
        ("webvtt-py/styles.vtt", 2, "world."),
    ],
)
def test_other_samples(data, name, words, last):
    said = " ".join(speech.stable for speech in read_speech(data / "captions" / name)).split()
    assert (len(said), said[-1]) == (words, last)


def test_a_real_srt_reads_as_another_parser_reads_it(data):
    path = data / "captions" / "course.srt"
    cues = [cue for cue in pysubs2.load(path, "utf-8-sig") if not re.fullmatch(r"\(.*\)", cue.plaintext)]
    assert [(speech.stable, speech.spans[0][0], speech.spans[-1][1]) for speech in read_speech(path)] == [
        (" ".join(cue.plaintext.split()).removeprefix("- "), cue.start / 1000, cue.end / 1000) for cue in cues
    ]
