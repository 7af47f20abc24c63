from collections import Counter

import numpy as np
import pytest
import torch
from transformers import MarianMTModel, MarianTokenizer

from simul.decoding.lines import translate_whole
from simul.errors import SimulError
from simul.search.searcher import Searcher
from simul.search.settings import Settings
from simul.search.task import Line
from tests.miniature import torch_engine, toy_sentences, toy_translation, write_marian

pytestmark = pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses")


@pytest.fixture(scope="module")
def unsure_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unsure")
    write_marian(folder, steps=60)
    return folder


def reference(folder):
    """transformers' model, which cannot write what is not text either."""
    model, tokenizer = MarianMTModel.from_pretrained(folder), MarianTokenizer.from_pretrained(folder)
    model.final_logits_bias[0, [tokenizer.pad_token_id, tokenizer.unk_token_id]] = -1e9
    return model, tokenizer


@pytest.mark.parametrize(
    ("beam", "penalty", "prefix"), [(4, 1.0, ""), (2, 0.0, ""), (5, 0.6, ""), (3, 1.0, "die Frau oft")]
)
def test_beam_search_equals_transformers(unsure_folder, beam, penalty, prefix):
    model, tokenizer = reference(unsure_folder)
    engine = torch_engine(unsure_folder)
    lines = [line for line in toy_sentences(30) if len(line.split()) <= 7]  # too short to loop
    lists = Searcher(engine, Settings(beam, penalty)).nbest(Line(line, prefix) for line in lines)
    start = torch.tensor([[engine.model.config.start_token, *engine.model.tokenizer.encode_target(prefix)]])
    for line, hypotheses in zip(lines, lists, strict=True):
        expected = model.generate(
            **tokenizer(line, return_tensors="pt"),
            decoder_input_ids=start,
            num_beams=beam,
            num_return_sequences=beam,
            length_penalty=penalty,
            max_new_tokens=60,
            begin_suppress_tokens=[] if prefix else [tokenizer.eos_token_id],
            return_dict_in_generate=True,
            output_scores=True,
        )
        assert [each.text for each in hypotheses] == tokenizer.batch_decode(
            expected.sequences, skip_special_tokens=True
        )
        assert [each.total for each in hypotheses] == pytest.approx(expected.sequences_scores.tolist(), abs=1e-4)


def test_a_beam_of_one_is_the_engines_greedy_output(tiny_engine):
    lines = [*toy_sentences(20), "", "42 ☂", "the dog sees Łukasz. the king hears."]
    assert list(Searcher(tiny_engine, Settings(beam=1)).translate(lines)) == translate_whole(tiny_engine, lines)


def test_a_line_of_sentences_sums_their_features(tiny_engine):
    sentences = toy_sentences(2)
    first, second, both = Searcher(tiny_engine, Settings(beam=3)).nbest([*sentences, " ".join(sentences)])
    assert both[0].text == " ".join(map(toy_translation, sentences))
    for name, values in both[0].features.items():
        assert values[0] == pytest.approx(first[0].features[name][0] + second[0].features[name][0], abs=1e-4)
    assert [each.total for each in both] == pytest.approx(
        sorted((a.total + b.total for a in first for b in second), reverse=True)[:3], abs=1e-4
    )


def test_samples_follow_the_models_probabilities_and_the_seed(unsure_folder):
    engine = torch_engine(unsure_folder)

    def draw(lines=1, **settings):
        lists = Searcher(engine, Settings(sample=200, **settings)).nbest(["the dog sees."] * lines)
        return [each for hypotheses in lists for each in hypotheses]

    samples = draw(5)
    text, count = Counter(each.text for each in samples).most_common(1)[0]
    probability = np.exp(next(each for each in samples if each.text == text).features["model"][0])
    assert len(samples) == 1000
    assert count == pytest.approx(1000 * probability, abs=4 * (1000 * probability) ** 0.5)
    first, again, other = ([each.text for each in draw(seed=seed)] for seed in (0, 0, 1))
    assert first == again != other
    assert len({each.text for each in draw(temperature=0.01)}) <= 2


def test_an_ensemble_averages_probabilities(tiny_folder, tiny_engine, unsure_folder):
    line = "the dog often sees the ships."
    [[best, *_]] = Searcher(tiny_engine, ensemble=[torch_engine(unsure_folder)]).nbest([line])
    probabilities = []
    for model, tokenizer in map(reference, (tiny_folder, unsure_folder)):
        encoded = tokenizer(line, text_target=best.text, return_tensors="pt")
        probabilities.append(model(**encoded).logits.softmax(2).gather(2, encoded.labels.unsqueeze(2)))
    assert best.features["model"][0] == pytest.approx((sum(probabilities) / 2).log().sum().item(), abs=1e-4)


def test_an_ensemble_needs_one_vocabulary(tiny_engine, tmp_path):
    write_marian(tmp_path, separate=True)
    with pytest.raises(SimulError, match="one vocabulary"):
        Searcher(tiny_engine, ensemble=[torch_engine(tmp_path)])


def test_a_search_gives_its_cache_rows_back(tiny_folder):
    engine = torch_engine(tiny_folder)
    list(Searcher(engine).translate([*toy_sentences(9), Line("the dog sees.", phrases=["Uhr"])]))
    for cache in engine.context.source_cache, engine.context.target_cache:
        assert sorted(cache.free) == list(range(0, len(cache.tables[0]), 8))
