import shutil
import subprocess
import sys

import pytest

import simul
from simul.api import Translator
from simul.decoding.engine import Engine, open_engine
from simul.decoding.guesser import train_guesser
from simul.model.cache import cache_root
from tests.envs.playing import assert_same_sights, play
from tests.miniature import torch_engine, toy_sentences, toy_translation

PATH = [0, 2, 0, 1, 0, 2, 1]


def assert_export_equals_module(model, sentences):
    guesser = train_guesser(sentences)
    exported = Engine(open_engine(model=model, precision="fp32").model, guesser, window=2)
    module = torch_engine(model, window=2, guesser=guesser)
    for sentence in sentences:
        sights = (play(engine, sentence, PATH, hidden_states=True)[1] for engine in (exported, module))
        assert_same_sights(*sights)
    translators = (Translator(engine, "wait-k", 2) for engine in (exported, module))
    batched, expected = (list(translator.translate(sentences * 4)) for translator in translators)
    assert batched == expected


def test_the_fp32_export_of_marian_equals_the_module(tiny_folder):
    assert_export_equals_module(tiny_folder, toy_sentences(5))


def test_the_fp32_export_of_t5_equals_the_module(user_cache):
    assert_export_equals_module("en-de", ["We have not decided what we will do.", "Thank you."])


def test_the_int8_export_of_marian_translates(tiny_folder):
    sentences = toy_sentences(100)
    lines = simul.load(model=tiny_folder, policy="wait-k").translate(sentences)
    assert sum(line.text == toy_translation(s) for line, s in zip(lines, sentences, strict=True)) >= 93


def test_a_cached_export_needs_neither_torch_nor_the_hub(tiny_folder):
    simul.load(model=tiny_folder, policy="wait-k")
    program = (
        "import simul, sys; [line] = simul.load(model=sys.argv[1]).translate('the dog sees.');"
        "print(line.text, *{'torch', 'huggingface_hub'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, tiny_folder], text=True)
    assert output == "der Hund sieht.\n"


def test_a_damaged_cache_says_what_to_delete(tiny_folder, tmp_path, monkeypatch):
    simul.load(model=tiny_folder, policy="wait-k")
    shutil.copytree(cache_root(), tmp_path / "cache")
    monkeypatch.setenv("SIMUL_CACHE", str(tmp_path / "cache"))
    for path in cache_root().glob("export-*/*"):
        path.write_bytes(b"damaged")
    with pytest.raises(simul.SimulError, match=r"delete .*export-"):
        simul.load(model=tiny_folder, policy="wait-k")
