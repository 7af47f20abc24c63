"""Writes what each recogniser would send for the same session."""

import json
from dataclasses import dataclass

from hypothesis import strategies as st

VOCABULARY = ["the", "dog", "no", "no", "I'm", "20", "Łukasz", 'a"b', "x\\y", "{", "sees,", "ship"]
WORDS = st.lists(st.sampled_from(VOCABULARY), min_size=1, max_size=6)
# Each utterance is some guesses, then its final words.
SESSIONS = st.lists(st.lists(WORDS, min_size=1, max_size=4), min_size=1, max_size=5)
LAYOUTS = ("lines", "pretty", "array", "packed")


@dataclass
class Result:
    words: list
    is_final: bool
    start: float

    @property
    def text(self):
        return " ".join(self.words)

    @property
    def end(self):
        return self.start + len(self.words) / 2

    @property
    def timed(self):
        return [(word, self.start + n / 2, self.start + (n + 1) / 2) for n, word in enumerate(self.words)]


def results(session):
    start = 0
    for utterance in session:
        longest = max(map(len, utterance))
        for number, words in enumerate(utterance, 1):
            yield Result(words, number == len(utterance), start)
        start += longest / 2


def vosk(result):
    words = [{"conf": 1.0, "word": word, "start": start, "end": end} for word, start, end in result.timed]
    return {"result": words, "text": result.text} if result.is_final else {"partial": result.text}


def deepgram(result):
    words = [{"word": word, "start": start, "end": end} for word, start, end in result.timed]
    return {
        "type": "Results",
        "channel_index": [0, 1],
        "start": result.start,
        "duration": 3 if result.is_final else result.end - result.start,
        "is_final": result.is_final,
        "speech_final": result.is_final,
        "channel": {"alternatives": [{"transcript": result.text, "words": words}]},
    }


def aws(result):
    items = [{"Content": word, "StartTime": start, "EndTime": end} for word, start, end in result.timed]
    alternative = {"Transcript": result.text, "Items": items}
    times = {"StartTime": result.start, "EndTime": result.end}
    return {"Transcript": {"Results": [{"Alternatives": [alternative], "IsPartial": not result.is_final, **times}]}}


def whisper(result):
    words = [{"word": f" {word}", "start": start, "end": end} for word, start, end in result.timed]
    return {"start": result.start, "end": result.end, "text": f" {result.text}", "words": words}


def elitr(result):
    text = result.text.replace("'", " '") + "..." * (not result.is_final)
    return f"{result.end * 1000 + 0.5} {result.start * 1000:.0f} {result.end * 1000:.0f} {text} \n"


def whisper_streaming(result):
    return f"{result.start * 1000:.0f} {result.end * 1000:.0f}  {result.text}\n"


def srt(result):
    times = " --> ".join(f"00:00:{time:06.3f}".replace(".", ",") for time in (result.start, result.end))
    return f"{int(result.start * 2) + 1}\n{times}\n{result.text}\n\n"


def vtt(result):
    return f"00:{result.start:06.3f} --> 00:{result.end:06.3f}\n{result.text}\n\n"


REVISING = {"vosk": vosk, "deepgram": deepgram, "aws": aws, "elitr": elitr}
FORMATS = REVISING | {"whisper": whisper, "whisper-streaming": whisper_streaming, "srt": srt, "vtt": vtt}


def as_json(messages, layout="lines"):
    if layout == "array":
        return json.dumps(messages, indent=1, ensure_ascii=False)
    indent, gap = (2 if layout == "pretty" else None), ("" if layout == "packed" else "\n")
    return "".join(json.dumps(message, indent=indent, ensure_ascii=False) + gap for message in messages)


def transcript(format, session, layout="lines"):
    messages = [FORMATS[format](result) for result in results(session) if result.is_final or format in REVISING]
    if isinstance(messages[0], dict):
        return as_json(messages, layout)
    return "WEBVTT\n\n" * (format == "vtt") + "".join(messages)
