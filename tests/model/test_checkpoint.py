"""The model against transformers, on checkpoints as they really come."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from simul import SimulError
from simul.api import Translator
from simul.model.checkpoint import load_transformer
from simul.model.hub import fetch
from simul.model.loading import load_weights
from simul.model.pack import Base
from tests.miniature import torch_engine, toy_sentences, write_marian

pytestmark = pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses")

T5_PREFIX = "translate English to German: "
ENGLISH = ["The house is wonderful.", "We have not yet decided what we will do next year.", "Where is he?"]


def in_transformers(name):
    folder = fetch(Base(str(name)))
    return AutoModelForSeq2SeqLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)


@torch.no_grad()
def assert_equals_transformers(name, sentences, prefix="", theirs=None):
    model, tokenizer = theirs or in_transformers(name)
    engine = torch_engine(name, window=1000)
    ours = engine.model.tokenizer

    greedy = []
    for sentence in sentences:
        source = tokenizer(prefix + sentence, return_tensors="pt").input_ids
        words = [token for word in sentence.split() for token in ours.encode_word(word)]
        assert [*ours.prompt, *words, engine.model.config.end_token] == source[0].tolist()
        target = model.generate(source, max_new_tokens=60, num_beams=1)
        greedy.append(tokenizer.decode(target[0, 1:], skip_special_tokens=True))
    assert [line.text for line in Translator(engine, "batch", 3).translate(sentences)] == greedy

    # Long enough to reach T5's farthest position buckets.
    source, target = source.repeat(1, 160 // source.shape[1]), target.repeat(1, 160 // target.shape[1])
    transformer = load_weights(engine.model.pack)
    states = transformer.decode_given(transformer.encode_whole(source.tolist()), target[:, 1:].tolist())
    expected = model(source, decoder_input_ids=target[:, :-1]).logits[0]
    torch.testing.assert_close(transformer.head(states), expected, atol=2e-3, rtol=1e-4)


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return Path(shutil.copytree(tiny_folder, tmp_path / "model"))


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
def test_t5_equals_transformers(name):
    assert_equals_transformers(name, ENGLISH, T5_PREFIX)


@pytest.mark.parametrize("name", ["google-t5/t5-small", "google/flan-t5-small"])
def test_t5_saved_again_by_transformers(name, tmp_path):
    theirs = in_transformers(name)
    for part in theirs:
        part.save_pretrained(tmp_path / "saved")
    assert_equals_transformers(tmp_path / "saved", ["The ﬁne café is wonderful."], T5_PREFIX, theirs)
    shutil.rmtree(tmp_path / "saved")  # hundreds of megabytes


def test_marian_equals_transformers(tiny_folder):
    assert_equals_transformers(tiny_folder, toy_sentences(8))


@pytest.mark.parametrize("zipped", [True, False])
def test_marian_in_pickled_form(folder, zipped):
    model = AutoModelForSeq2SeqLM.from_pretrained(folder)
    torch.save(model.state_dict(), folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)
    (folder / "model.safetensors").unlink()
    assert_equals_transformers(folder, toy_sentences(2), theirs=(model, AutoTokenizer.from_pretrained(folder)))


def test_marian_with_two_vocabularies_and_language_tokens(tmp_path):
    theirs = write_marian(tmp_path, steps=200, separate=True, tags=(">>deu<<", ">>nld<<"))
    assert_equals_transformers(tmp_path, toy_sentences(4, seed=1), ">>deu<< ", theirs)


def test_sharded_half_precision_weights_load(folder, tiny_folder):
    weights = list(load_file(folder / "model.safetensors").items())
    (folder / "model.safetensors").unlink()
    for number in 1, 2:
        shard = {name: tensor.half() for name, tensor in weights[number - 1 :: 2]}
        save_file(shard, folder / f"model-0000{number}-of-00002.safetensors")
    whole = load_transformer(tiny_folder).state_dict()
    torch.testing.assert_close(load_transformer(folder).state_dict(), whole, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("zipped", [True, False])
def test_pickled_code_is_refused_and_never_run(folder, zipped):
    marker = folder / "marker"

    class Code:
        def __reduce__(self):
            return marker.touch, ()

    (folder / "model.safetensors").unlink()
    torch.save({"model.shared.weight": Code()}, folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)
    with pytest.raises(SimulError, match="hold code"):
        load_transformer(folder)
    assert not marker.exists()


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.9999])
def test_pickled_weights_that_were_cut_short(folder, zipped, share):
    path = folder / "pytorch_model.bin"
    torch.save(load_file(folder / "model.safetensors"), path, _use_new_zipfile_serialization=zipped)
    (folder / "model.safetensors").unlink()
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(SimulError, match="the weights in"):
        load_transformer(folder)


FILES = ["config.json", "model.safetensors", "source.spm", "target.spm", "vocab.json"]


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", ["missing", "empty", "cut short"])
def test_a_damaged_file_gives_one_line(folder, name, damage):
    content = (folder / name).read_bytes()
    (folder / name).write_bytes(content[: 101 if damage == "cut short" else 0])
    if damage == "missing":
        (folder / name).unlink()
    with pytest.raises(SimulError) as error:
        torch_engine(folder)
    assert str(folder) in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "bart"}, "only T5 and Marian"),
        ({"activation_function": "mish"}, "mish"),
        ({"encoder_layers": "six"}, "not a model configuration"),
        ({"encoder_attention_heads": 0}, "not a model configuration"),
        ({"encoder_layers": 3}, "layers.2.* is missing"),
        ({"encoder_ffn_dim": 7}, "size mismatch"),
    ],
)
def test_an_unusable_configuration_is_explained(folder, change, message):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(SimulError, match=message):
        load_transformer(folder)
