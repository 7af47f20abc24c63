"""What is particular to each recogniser."""

import json

import pytest

from simul.errors import SimulError
from simul.transcripts.formats import read_speech
from tests.transcripts.recognisers import Result, as_json, aws, deepgram


def texts(speeches):
    return [speech[:3] for speech in speeches]


def test_vosk_replaces_the_utterance_and_ends_it(speech_in):
    best = {"text": "one [unk] two", "result": [{"word": "one", "start": 1, "end": 2}]}
    best["result"] += [{"word": "[unk]", "start": 2, "end": 3}, {"word": "two", "start": 3, "end": 4}]
    messages = [{"partial": "won"}, {"partial": ""}, {"alternatives": [best, {"text": "won"}]}, {"partial": "three"}]
    speeches = list(speech_in("vosk", as_json(messages, "pretty")))
    assert texts(speeches) == [
        ("", "won", False),
        ("", "", False),
        ("one two", "", True),
        ("", "three", False),
        ("three", "", False),
    ]
    assert speeches[2].spans == ((1, 2), (3, 4))


def test_deepgram_freezes_spans_and_keeps_the_words_past_them(speech_in):
    messages = [
        {"type": "SpeechStarted", "channel": [0, 1], "timestamp": 0},
        deepgram(Result(["my", "cart", "is", "two"], False, 0)),
        deepgram(Result(["My", "card"], True, 0)) | {"duration": 1},
        {"type": "UtteranceEnd", "channel": [0, 1], "last_word_end": 1},
        {"type": "SomethingNew"},
        {"type": "Metadata", "duration": 2.0, "channels": 1},
    ]
    assert texts(speech_in("deepgram", as_json(messages))) == [
        ("", "my cart is two", False),
        ("My card", "is two", False),
        ("is two", "", False),
    ]


def test_deepgrams_channels_do_not_replace_each_other(said):
    left, right = deepgram(Result(["left"], False, 0)), deepgram(Result(["right"], True, 0))
    assert said("deepgram", as_json([left, right | {"channel_index": [1, 2]}])) == "right left"


def test_deepgrams_turns_and_recordings(speech_in, said):
    turns = [{"type": "TurnInfo", "event": event, "transcript": "Hi."} for event in ("Update", "EndOfTurn")]
    assert texts(speech_in("deepgram", as_json(turns))) == [("", "Hi.", False), ("Hi.", "", True)]
    channel = deepgram(Result(["all", "of", "it"], True, 0))["channel"]
    assert said("deepgram", as_json([{"metadata": {}, "results": {"channels": [channel]}}])) == "all of it"


@pytest.mark.parametrize(
    ("format", "message", "problem"),
    [
        ("deepgram", {"type": "Error", "description": "no audio"}, "Deepgram reports an error: no audio"),
        ("deepgram", {"type": "translation"}, "not in the deepgram format"),
        ("aws", {"Message": "no audio"}, "Transcribe reports an error: no audio"),
    ],
)
def test_a_services_errors_are_passed_on(said, format, message, problem):
    with pytest.raises(SimulError, match=problem):
        said(format, as_json([message]))


def test_aws_partials_lose_the_stop_that_may_vanish(speech_in):
    results = [Result(["The", "law."], False, 0), Result(["The", "largest."], True, 0), Result(["Yes."], False, 2)]
    events = [{"TranscriptResultStream": {"TranscriptEvent": aws(result)}} for result in results]
    assert texts(speech_in("aws", as_json([{"Transcript": {"Results": []}}, *events]))) == [
        ("", "The law", False),
        ("The largest.", "", False),
        ("", "Yes", False),
        ("Yes.", "", False),
    ]


def test_an_aws_job(speech_in):
    items = [
        {"start_time": "0.5", "end_time": "1.0", "alternatives": [{"content": "Hello"}], "type": "pronunciation"},
        {"alternatives": [{"content": ","}], "type": "punctuation"},
        {"start_time": "2.0", "end_time": "2.5", "alternatives": [{"content": "you"}], "type": "pronunciation"},
    ]
    job = {"jobName": "talk", "results": {"transcripts": [{"transcript": "Hello, you"}], "items": items}}
    [speech] = speech_in("aws", as_json([job]))
    assert (speech.stable, speech.spans) == ("Hello, you", ((0.5, 1), (2, 2.5)))


@pytest.mark.parametrize(
    "transcript",
    [
        {"text": " ab cd", "segments": [{"start": 1, "end": 3, "text": " ab [Music] cd", "avg_logprob": float("nan")}]},
        {"segments": [{"text": "ab cd", "words": [{"word": "ab", "start": 1, "end": 3}, {"word": "cd"}]}]},
        {"text": "ab cd", "words": [{"word": "ab", "start": 1, "end": 2}, {"word": "cd", "start": 2, "end": 3}]},
        {"transcription": [{"offsets": {"from": 1000, "to": 3000}, "text": " ab cd"}]},
        {"text": " ab cd", "chunks": [{"timestamp": [1, 3], "text": " ab cd"}]},
    ],
)
def test_whispers_dialects(speech_in, transcript):
    [speech] = speech_in("whisper", json.dumps(transcript))
    assert (speech.stable, speech.end, speech.spans) == ("ab cd", False, ((1, 2), (2, 3)))


def test_chinese_has_a_time_for_each_character(speech_in):
    [speech] = speech_in("whisper", json.dumps({"start": 0, "end": 3, "text": "你好 。吗"}))
    assert (speech.stable, speech.spans) == ("你好。吗", ((0, 1), (1, 2), (2, 3)))


@pytest.mark.parametrize(
    ("text", "arrived"),
    [("0 1720 2000 years\n1700 2000 ago\0\0\n", None), ("1686.5 0 1720  2000 years\n3000.0 1700 2000 ago", 1.6865)],
)
def test_whisper_streaming_tells_times_from_spoken_numbers(speech_in, text, arrived):
    first, second = speech_in("whisper-streaming", text)
    assert (first.stable, first.arrived, second.stable) == ("2000 years", arrived, "ago")


def test_elitr_is_mended_and_a_shortened_line_withdraws_nothing(speech_in):
    lines = [
        "1100 0 1000 I 'm hear...",
        "1200 0 200 I",
        "1220 200 2000 'm here. So,...",
        "2100 200 1000 'm here. <br><br>",
        "2120 1000 1000",
        "2121 1000 3000 So, we can 't",
    ]
    assert texts(speech_in("elitr", "\n".join(lines))) == [
        ("", "I'm hear", False),
        ("", "I'm here. So,", False),
        ("I'm here.", "So, we can't", True),
        ("So, we can't", "", False),
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["0 4000 I am going to", "3000 5000 I am going to talk"], "I am going to talk"),
        (["0 4000 one two three four", "1500 5000 three four five"], "one two three four five"),
        (["0 4000 aa bb cc dd", "2000 5000 xx yy zz"], "aa bb xx yy zz"),
        (["0 1000 no", "1000 2000 no", "2000 3000 no"], "no no no"),
        (["0 1000 one", "1000 2000 two", "0 3000 won two three"], "one two three"),
        (["0 3000 one two three", "0 2000 one two"], "one two"),
    ],
)
def test_elitr_lines_that_overlap_double_nothing(said, lines, expected):
    assert said("elitr", "\n".join(lines)) == expected


def test_a_real_elitr_talk_gives_each_starts_last_line(data):
    path = data / "live" / "talk767.asr.txt"
    # The first two lines are revised by one with a later start.
    last = {row[1]: row[3:] for row in map(str.split, path.read_text("utf-8").splitlines()[2:])}
    expected = " ".join(word for words in last.values() for word in words).replace("<br>", "").replace(" '", "'")
    assert " ".join(speech.stable for speech in read_speech(path, "elitr")).split() == expected.split()


def test_real_whisper_words_keep_their_times(data):
    path = data / "captions" / "spacewalk.whisper.json"
    transcript, speeches = json.loads(path.read_bytes()), list(read_speech(path, "whisper"))
    assert " ".join(speech.stable for speech in speeches) == transcript["text"].strip()
    words = [word for segment in transcript["segments"] for word in segment["words"]]
    assert [span for speech in speeches for span in speech.spans] == [(word["start"], word["end"]) for word in words]
