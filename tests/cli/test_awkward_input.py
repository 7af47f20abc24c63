import json
import os
import sys
from pathlib import Path

import pytest

LATIN_1_NAME = os.fsdecode(b"caf\xe9") if sys.platform == "linux" else None


@pytest.mark.parametrize("command", ["translate", "translate --final", "eval --reference de.txt --out out --source"])
def test_half_a_surrogate_pair_is_named_with_its_line(run, model, command):
    texts = "the dog sees.", "the \ud83d sees."
    messages = (json.dumps({"start": start, "end": start + 1, "text": text}) for start, text in enumerate(texts))
    Path("talk.json").write_text("\n".join(messages))
    Path("de.txt").write_text("der Hund sieht.")
    status, _, errors = run(*command.split(), "talk.json", "--from", "whisper", *model)
    assert status == 1
    assert "talk.json, line 2: the text is not valid Unicode" in errors


@pytest.mark.parametrize("word", ["a" * 2**20, "\u202bשלום\u202c", "مرحبا"], ids=["megabyte", "Hebrew", "Arabic"])
def test_a_word_that_the_model_cannot_spell_comes_through(run, same_translator, word):
    Path("talk.txt").write_text(f"the dog sees {word}.", "utf-8")
    status, output, _ = run("translate", "talk.txt", *same_translator)
    assert (status, output.count(word)) == (0, 1)


@pytest.mark.skipif(not LATIN_1_NAME, reason="only Linux allows such names")
def test_a_file_name_need_not_be_utf8(run, start, model):
    Path(LATIN_1_NAME).write_text("the dog sees.")
    files = ["--source", LATIN_1_NAME, "--reference", LATIN_1_NAME]
    status, output, _ = run("eval", *files, "--policy", "batch", "--out", "out", *model)
    assert (status, "data:caf\ufffd@" in output) == (0, True)

    log = next(Path("out").rglob("instances.log")).rename(f"{LATIN_1_NAME}.log")
    status, output, _ = run("eval", "--log", log, "--out", "out")
    assert (status, "caf\ufffd" in output) == (0, True)

    assert start("update", *files, "--out", f"{LATIN_1_NAME}-pack", *model).communicate()[0] == b"caf\xe9-pack\n"
