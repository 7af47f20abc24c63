import json
import os
import subprocess
import sys
import threading
from itertools import groupby

import pysubs2
import pytest

from simul.transcripts import incoming
from tests.miniature import toy_sentences, toy_translation
from tests.transcripts.recognisers import FORMATS, transcript

LINES = ["the dog sees the ships.", "", "the king hears Łukasz", "", "the woman paints the door"]
SESSION = [
    [["the", "dot"], ["the", "dog", "sees", "the", "ship."]],
    [["the"], ["the", "woman", "sees", "the", "door."]],
]
GERMAN = "der Hund sieht das Schiff.\ndie Frau sieht die Tür.\n"


def watched(process):
    watchdog = threading.Timer(120, process.kill)  # a failure would otherwise wait for ever
    watchdog.daemon = True
    watchdog.start()
    return process


def translations(jsonl):
    """Each segment's text and delays, as a client of the messages works them out."""
    before = 0
    for _, messages in groupby(map(json.loads, jsonl.splitlines()), lambda message: message["segment"]):
        characters = []
        for message in messages:
            characters += [(character, message["heard"] - before) for character in message["stable"]]
        assert message["end"]
        before = message["heard"]
        words = [list(word) for space, word in groupby(characters, lambda c: c[0] == " ") if not space]
        yield "".join(character for character, _ in characters).lstrip(), tuple(w[-1][1] for w in words)


@pytest.mark.parametrize("chunk_bytes", [1, 7, incoming.CHUNK_BYTES])
@pytest.mark.parametrize(("start_of_file", "line_end"), [("", "\n"), ("\ufeff", "\r\n"), ("", " \t \r\n"), (" ", "\r")])
def test_lines_get_the_words_and_delays_that_python_gives(
    run, tmp_path, monkeypatch, translator, same_translator, chunk_bytes, start_of_file, line_end
):
    monkeypatch.setattr(incoming, "CHUNK_BYTES", chunk_bytes)
    (tmp_path / "in.txt").write_bytes((start_of_file + line_end.join(LINES)).encode())
    status, out, err = run("translate", "in.txt", "--from", "lines", "--to", "jsonl", *same_translator)
    assert (status, err) == (0, "")
    assert list(translations(out)) == list(translator.translate(LINES))


@pytest.mark.parametrize(
    "lines", [[], [""], ["", "", ""], LINES, toy_sentences(300), [" ".join(toy_sentences(40)), "the dog"]]
)
def test_each_line_gives_one_line(run, tmp_path, translator, same_translator, lines):
    (tmp_path / "in.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    expected = "".join(f"{translation.text}\n" for translation in translator.translate(lines))
    assert run("translate", "in.txt", "--from", "lines", *same_translator) == (0, expected, "")


def test_running_speech_gives_a_line_for_each_sentence(run, tmp_path, same_translator):
    (tmp_path / "in.txt").write_text("the dog\n\nsees the ship. the woman sees\nthe door.\n\n")
    expected = "der Hund sieht das Schiff.\ndie Frau sieht die Tür.\n"
    assert run("translate", "in.txt", *same_translator) == (0, expected, "")


def test_messages_have_the_protocols_fields(run, tmp_path, same_translator):
    (tmp_path / "in.txt").write_text("the dog sees the ship")
    messages = list(map(json.loads, run("translate", "in.txt", "--to", "jsonl", *same_translator)[1].splitlines()))
    assert [message["seq"] for message in messages] == list(range(1, len(messages) + 1))
    assert messages[-1] | {"seq": 0, "stable": ""} == {
        "type": "translation",
        "seq": 0,
        "lang": "de",
        "segment": 0,
        "stable": "",
        "tentative": "",
        "end": True,
        "heard": 5,
    }


@pytest.mark.parametrize("input_format", ["text", "lines"])
def test_a_live_pipe_is_answered_word_by_word(start, same_translator, input_format):
    process = watched(start("translate", "--from", input_format, "--to", "jsonl", "--pause", "600", *same_translator))
    text = ""
    for heard, piece in enumerate([b"the d", b"og ", b"sees ", b"the sh"], 1):
        process.stdin.write(piece)
        while (message := json.loads(process.stdout.readline()))["heard"] < heard:
            text += message["stable"]
        text += message["stable"]
        assert (message["heard"], message["end"]) == (heard, False)
    assert text == "der Hund sieht"
    out, _ = process.communicate(b"ip.")
    assert text + "".join(json.loads(line)["stable"] for line in out.splitlines()) == toy_translation(
        "the dog sees the ship."
    )


def test_an_endless_pipe_is_read_only_a_little_ahead(start, same_translator):
    process = start("translate", *same_translator)
    os.set_blocking(process.stdin.fileno(), False)
    block, sent = b"the dog sees the ship.\n" * 100, 0
    for _ in range(200):
        while (written := process.stdin.write(block)) and sent < 10**7:
            sent += written
        assert process.stdout.readline()
    assert sent < 10**6


def test_a_huge_word_is_copied(run, tmp_path, same_translator):
    word = "x" * 10**6
    (tmp_path / "in.txt").write_text(f"the dog sees {word}.\n")
    assert run("translate", "in.txt", *same_translator) == (0, f"der Hund sieht {word}.\n", "")


@pytest.mark.parametrize("content", [b"the caf\xe9 sees", b"the caf\xc3", "the dog".encode("utf-16")])
def test_other_encodings_are_refused_in_one_line(run, tmp_path, same_translator, content):
    (tmp_path / "in.txt").write_bytes(content)
    status, _, err = run("translate", "in.txt", *same_translator)
    assert (status, err) == (1, "simul: error: in.txt is not UTF-8 text; save it as UTF-8\n")


def test_a_users_policy_loads_from_the_working_directory(run, tmp_path, model):
    (tmp_path / "patient.py").write_text("def policy(observations, masks):\n    return masks.argmax(1)\n")
    (tmp_path / "in.txt").write_text("the dog sees the ship.")
    _, out, _ = run("translate", "in.txt", "--to", "jsonl", "--policy", "patient:policy", *model)
    assert list(translations(out)) == [("der Hund sieht das Schiff.", (5,) * 5)]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_translated_and_timed(run, tmp_path, same_translator, format):
    (tmp_path / "in").write_text(transcript(format, SESSION))
    assert run("translate", "in", "--from", format.upper(), *same_translator) == (0, GERMAN, "")
    cues = pysubs2.SSAFile.from_string(run("translate", "in", "--from", format, "--to", "srt", *same_translator)[1])
    assert [(cue.start, cue.end) for cue in cues] == [(0, 2500), (2500, 5000)]
    assert [cue.plaintext for cue in cues] == GERMAN.splitlines()


def test_a_cue_is_not_a_sentence_but_a_silence_ends_one(run, tmp_path, same_translator):
    cues = {"01 03": "the dog sees", "04 05": "the ship", "09 11": "the woman sees the door"}
    text = "".join(f"00:{times[:2]}.000 --> 00:{times[3:]}.000\n{text}\n\n" for times, text in cues.items())
    (tmp_path / "in.VTT").write_text(f"WEBVTT\n\n{text}")
    cues = pysubs2.SSAFile.from_string(run("translate", "in.VTT", "--to", "WebVTT", *same_translator)[1], "vtt")
    assert [(cue.start, cue.end, cue.plaintext.rstrip(".")) for cue in cues] == [
        (1000, 5000, "der Hund sieht das Schiff"),
        (9000, 11_000, "die Frau sieht die Tür"),
    ]


@pytest.mark.parametrize("input_format", ["text", "lines"])
def test_text_without_times_is_captioned_at_a_speaking_rate(run, tmp_path, same_translator, input_format):
    (tmp_path / "in.txt").write_text("the dog sees the ship.\n\nthe woman sees the door.\n")
    _, out, _ = run("translate", "in.txt", "--from", input_format, "--to", "vtt", *same_translator)
    assert [(cue.start, cue.end) for cue in pysubs2.SSAFile.from_string(out)] == [(0, 2000), (2000, 4000)]


def test_bad_input_is_reported_after_what_precedes_it(run, tmp_path, same_translator):
    (tmp_path / "in").write_text('{"text": "the dog sees the ship."}\n{"partial": "the woman sees the door."}\noops')
    error = "simul: error: in, line 3: expected a JSON object\n"
    assert run("translate", "in", "--from", "vosk", *same_translator) == (1, GERMAN, error)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [(["in.json"], "with --from whisper"), (["--from", "siri"], "invalid choice"), (["--pause", "0"], "positive")],
)
def test_bad_options_are_refused_in_one_line(run, arguments, problem):
    status, out, err = run("translate", *arguments)
    assert (bool(status), out, err.count("\n"), problem in err) == (True, "", 1, True)


@pytest.mark.parametrize(("format", "piece"), [("text", b"%s"), ("vosk", b'{"partial": "%s"}')])
def test_a_pause_on_a_pipe_releases_everything(start, same_translator, format, piece):
    process = watched(start("translate", "--from", format, "--pause", "0.1", *same_translator))
    process.stdin.write(piece % b"the dog sees the ship.")
    assert process.stdout.readline() == b"der Hund sieht das Schiff.\n"
    assert process.communicate() == (b"", b"")


def test_tentative_words_get_a_tentative_translation_at_once(start, same_translator):
    process = watched(start("translate", "--from", "vosk", "--to", "jsonl", "--pause", "600", *same_translator))
    process.stdin.write(b'{\n  "partial" : "the dog sees the ship"\n}')
    message = json.loads(process.stdout.readline())
    assert (message["stable"], message["tentative"][:8], message["heard"]) == ("", "der Hund", 0)


def test_plain_text_needs_neither_torch_nor_a_caption_library(tmp_path, same_translator):
    (tmp_path / "in.txt").write_text("the dog")
    program = "import sys, simul.cli; sys.exit(simul.cli.main() or bool({'torch', 'webvtt'} & sys.modules.keys()))"
    subprocess.run([sys.executable, "-c", program, "translate", tmp_path / "in.txt", *same_translator], check=True)
