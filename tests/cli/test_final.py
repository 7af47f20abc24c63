import json
from pathlib import Path

import pytest

from simul.adaptation.counting import count
from simul.model.pack import COUNTS, FORMAT, WEIGHTS, Base, Manifest, resolve, write_pack
from simul.tuning.nbest import read_nbest
from tests.miniature import toy_sentences, toy_translation

LINES = toy_sentences(12)
RIGHT = list(map(toy_translation, LINES))


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return name


def test_final_gives_a_line_for_each_line(run, model):
    status, out, _ = run("translate", write("in", [*LINES, "", "42"]), "--from", "lines", "--final", *model)
    assert (status, out.splitlines()) == (0, [*RIGHT, "", "42"])


@pytest.mark.parametrize("format", ["text", "srt"])
def test_final_has_the_live_segments_and_times(run, model, format):
    command = "translate", write("in", LINES), "--to", format, *model
    assert run(*command, "--final") == run(*command, "--policy", "batch")


def test_final_messages_append_as_live_ones_do(run, model):
    _, out, _ = run("translate", write("in", LINES), "--to", "jsonl", "--final", *model)
    messages = list(map(json.loads, out.splitlines()))
    assert "".join(message["stable"] for message in messages) == " ".join(RIGHT)
    assert messages[-1]["heard"] == len(" ".join(LINES).split())


def test_a_pipe_is_answered_before_it_ends(start, model):
    process = start("translate", "--from", "lines", "--final", *model)
    process.stdin.write(f"{LINES[0]}\n".encode())
    assert process.stdout.readline().decode().strip() == RIGHT[0]


def test_weights_tuned_into_a_pack_are_those_of_final(run, model, tiny_folder):
    counts = count(resolve(None, tiny_folder), zip(LINES, RIGHT, strict=True))
    write_pack(Path("pack"), Manifest(FORMAT, "en-de", Base(str(tiny_folder))), {COUNTS: counts.to_bytes()})
    command = "translate", write("in", LINES), "--from", "lines", "--model", "pack", "--precision", "fp32"
    lists = read_nbest(write("nbest", run(*command, "--to", "nbest")[1].splitlines()))
    assert {"model", "length", "untranslated", "agreement_chrf", "lm", "lexical"} <= set(lists[0][0].features)

    longest = [max((each.text for each in hypotheses), key=len) for hypotheses in lists]
    assert run("tune", "nbest", "--reference", write("wanted", longest), "--out", Path("pack", WEIGHTS))[0] == 0
    final = run(*command, "--final")[1]
    assert final == run("rerank", "nbest", "--weights", Path("pack", WEIGHTS))[1]
    assert final.splitlines() != RIGHT == run(*command, "--beam", "8")[1].splitlines()


def test_search_weights_go_from_tune_to_translate(run, model):
    files = "--reference", write("de", RIGHT), "--out", "search.json"
    assert run("tune", "--source", write("en", LINES), *files, "--search-beam", 2, "--rounds", 1, *model)[0] == 0
    command = "translate", "en", "--from", "lines", *model
    assert run(*command, "--search-weights", "search.json")[1].splitlines() == RIGHT
    assert "for --source" in run("tune", "en", *files, "--rounds", 1)[2]
    assert run("tune", *files)[0] == 2


def test_final_honours_the_glossary_and_the_corrections(run, model):
    corrected = "das Schiff sieht ☂ oft."
    run("update", "--source", write("en", LINES[:1]), "--reference", write("de", [corrected]), "--out", "pack", *model)
    source, glossary = write("in", [LINES[0], "the dog sees."]), write("terms.csv", ["dog,Dackel"])
    _, out, _ = run("translate", source, "--final", "--glossary", glossary, "--model", "pack", "--precision", "fp32")
    assert out.splitlines()[0] == corrected
    assert "Dackel" in out.splitlines()[1]


def test_prefixes_and_phrases_go_with_their_lines(run, model, tiny_folder):
    files = "--prefix", write("prefix", ["", "nie"]), "--phrases", write("phrases", ["Zebra\tdie Uhr"])
    _, out, _ = run("translate", write("in", LINES[:3]), "--from", "lines", *files, "--ensemble", tiny_folder, *model)
    first, second, third = out.splitlines()
    assert "Zebra" in first and "die Uhr" in first
    assert second.startswith("nie")
    assert third == RIGHT[2]


def test_a_server_needs_a_state_for_final(run, model):
    assert "need --state" in run("serve", "--final", "--port", 0, *model)[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--beam 0", "beam must be at least 1"),
        ("--length-penalty nan", "length-penalty must be"),
        ("--beam 2 --sample 2", "not both"),
        ("--temperature 0.5", "for sampling"),
        ("--prefix in", "--from lines"),
        ("--from lines --prefix two", "more lines than the input's 1"),
        ("--from lines --phrases many", "line 1: a line may have 50 phrases"),
        ("--weights in", "not a weights file"),
    ],
)
def test_bad_options_get_one_line(run, model, options, message):
    write("two", ["der", "die"])
    write("many", ["\t".join(map(str, range(51)))])
    status, _, error = run("translate", write("in", LINES[:1]), *options.split(), *model)
    assert (status, error.count("\n")) == (1, 1)
    assert message in error
