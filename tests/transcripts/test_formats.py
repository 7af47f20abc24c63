"""What holds for every reader."""

from itertools import permutations
from pkgutil import resolve_name
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simul.errors import SimulError
from simul.transcripts import incoming, json_messages
from simul.transcripts.formats import READERS, format_named, read_speech
from simul.transcripts.words import split_words
from tests.transcripts.recognisers import FORMATS, LAYOUTS, SESSIONS, transcript

SESSION = [[["the", "dot"], ["the", "dog", "sees"]], [["a"], ["a", "ship"]]]
every_format = pytest.mark.parametrize("format", FORMATS)


@every_format
@given(session=SESSIONS, layout=st.sampled_from(LAYOUTS))
def test_the_stable_words_are_the_final_transcript(speech_in, format, session, layout):
    speeches = list(speech_in(format, transcript(format, session, layout)))
    assert [word for speech in speeches for word in speech.stable.split()] == [
        word for utterance in session for word in utterance[-1]
    ]
    assert not speeches[-1].tentative
    for speech in speeches:
        if speech.stable or format != "vosk":
            assert len(speech.spans) == len(split_words(f"{speech.stable} {speech.tentative}"))
        assert all(start <= end for start, end in speech.spans)


@every_format
@given(
    session=SESSIONS,
    layout=st.sampled_from(LAYOUTS),
    chunk=st.integers(1, 40),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    mark=st.sampled_from(["", "\ufeff"]),
)
def test_chunks_line_ends_and_layout_change_nothing(speech_in, format, session, layout, chunk, line_end, mark):
    expected = list(speech_in(format, transcript(format, session)))
    with patch.object(incoming, "CHUNK_BYTES", chunk):
        assert list(speech_in(format, mark + transcript(format, session, layout).replace("\n", line_end))) == expected


@every_format
@pytest.mark.parametrize("layout", LAYOUTS)
def test_speech_comes_before_the_input_ends(format, layout):
    def pipe():
        yield transcript(format, SESSION, layout).removesuffix("]")
        raise TimeoutError

    heard = []
    with pytest.raises(TimeoutError):
        heard.extend(resolve_name(f"simul.transcripts.{READERS[format]}")(pipe()))
    assert " ".join(heard[-1][:2]).endswith(("a ship", "a ship "))


@every_format
@given(session=SESSIONS, data=st.data())
def test_damaged_input_is_read_or_refused_in_one_line(speech_in, format, session, data):
    text = transcript(format, session).encode()
    start = data.draw(st.integers(0, len(text)))
    junk = data.draw(st.sampled_from([b"", b"\n", b"\n\n", b"{", b"]", b'"', b"\\", b"-", b"9" * 5000, b"\xff", b"<"]))
    try:
        list(speech_in(format, text[:start] + junk + text[start + data.draw(st.integers(0, 30)) :]))
    except SimulError as error:
        assert "\n" not in str(error)
        assert ", line " in str(error) or "UTF-8" in str(error)


# A Whisper segment is a valid Vosk result, and lines that never revise are valid ELITR.
@pytest.mark.parametrize(
    ("written", "read"),
    [pair for pair in permutations(FORMATS, 2) if pair not in [("whisper", "vosk"), ("whisper-streaming", "elitr")]],
)
def test_the_wrong_format_is_refused(speech_in, written, read):
    with pytest.raises(SimulError, match=r"in, line \d: "):
        list(speech_in(read, transcript(written, SESSION)))


@every_format
@pytest.mark.parametrize("bad", [b"7\n00:00:09 --> nonsense\n", b"\xff"])
def test_what_precedes_bad_input_is_given_first(speech_in, format, bad):
    text, stable = transcript(format, SESSION), []
    line = text.count("\n") + 1 + (format in ("srt", "vtt"))
    with pytest.raises(SimulError, match="UTF-8" if bad == b"\xff" else f"line {line}: "):
        stable.extend(speech.stable for speech in speech_in(format, text.encode() + bad))
    assert " ".join(stable).split() == ["the", "dog", "sees", "a", "ship"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"text": "a"}\n{"text": "b\n{"text": "c"}\n', "line 2: the JSON is cut short"),
        ('{"text": "a"}\n{"text": "b",\n{"text": "c"}\n', "line 2: the JSON is cut short"),
        ('[{"text": "a"},\n', "line 2: the JSON is cut short"),
        ('{\n"text": "a",\n"conf": oops\n}', "line 3: this is not valid JSON"),
        ('\n{"text": 5}', "line 2: this is not in the vosk format"),
        ('{"text": "a", "result": [{"word": "a", "start": NaN}]}', "line 1: this is not in the vosk format"),
        ('{"a":' * 100, "nested over"),
        ("[" * 100, "expected a JSON object"),
        ('{"text": "' + "a" * 2000, "over 1,000 characters"),
    ],
)
def test_malformed_json_is_named(speech_in, monkeypatch, text, problem):
    monkeypatch.setattr(json_messages, "LARGEST", 1000)
    with pytest.raises(SimulError, match=problem):
        list(speech_in("vosk", text))


@pytest.mark.parametrize(("format", "text"), [("elitr", "1 2 " + "a" * 200_000), ("srt", "a\n" * 2000)])
def test_endless_lines_and_blocks_are_refused(speech_in, format, text):
    with pytest.raises(SimulError, match=r"line 1: .* over "):
        list(speech_in(format, text))


@every_format
def test_silence_is_reported(speech_in, caplog, format):
    assert list(speech_in(format, "\n")) == []
    assert "holds no speech" in caplog.text


def test_names_are_lenient_and_extensions_known(tmp_path):
    names = ["AWS_Transcribe", "Whisper-JSON", "whisper_streaming", "WebVTT", "SRT"]
    assert list(map(format_named, names)) == ["aws", "whisper", "whisper-streaming", "vtt", "srt"]
    for format in ("srt", "vtt"):
        (path := tmp_path / f"talk.en.{format.upper()}").write_text(transcript(format, SESSION))
        assert [speech.stable for speech in read_speech(path)] == ["the dog sees", "a ship"]
    with pytest.raises(SimulError, match="must be given as one of vosk, "):
        read_speech(tmp_path / "talk.json")
