"""What copying and the rules are for, on a real model as it is served."""

from collections import Counter

import pytest

from simul.api import Translator
from simul.decoding.engine import Engine


@pytest.fixture(params=["wait-k", "batch"])
def translate(request, t5_engine):
    def translate(line):
        [translation] = Translator(t5_engine, request.param, 3).translate(line)
        assert len(translation.delays) == len(translation.text.split())
        return translation.text

    return translate


@pytest.mark.parametrize("line", ["", " \t", "...", "? ! ,", "1 2 3", "😀", "Łukasz", "東京", "مرحبا بالعالم"])
def test_nothing_is_invented(translate, line):
    assert translate(line) == line.strip()


@pytest.mark.parametrize(
    "word",
    [
        "Łukasz",
        "東京",
        "😀",
        "👨\u200d👩\u200d👧",
        "שלום",
        "https://example.com/a?b=c&d=e",
        "me@example.org",
        "</s>",
        "<extra_id_0>",
        "X2",
        "mc²",
        pytest.param("é" * 150, id="many accents"),
        pytest.param("a" * 1_000_000, id="a megabyte"),
    ],
)
def test_what_cannot_be_spelt_is_copied_once(translate, word):
    output = translate(f"She wrote {word} in her book.")
    assert output.count(word) == 1
    assert "Buch" in output.replace(word, "")


def test_many_names_keep_their_order(translate):
    names = "Łukasz, Paweł, Michał, Żaneta, Małgorzata, Łucja, Bożena, Jarosław, Władysław, Radosław, Sławek"
    assert names in translate(f"We met {names}.")


def test_a_digit_after_an_emoji_stays_a_digit(translate):
    output = translate("We have 😀5 cats.")
    assert [output.count(part) for part in ("😀", "5", "X")] == [1, 1, 0]


@pytest.mark.parametrize("policy", ["monotone", "learned"])
def test_a_run_of_characters_stays_one_word_however_soon_it_is_written(t5_engine, policy):
    [line] = Translator(t5_engine, policy, 1).translate("She visited 東京都 3 times.")
    assert {"東京都", "3"} <= set(line.text.replace("-", " ").split())


def test_odd_apostrophes_are_apostrophes(translate):
    assert translate("I don´t know.") == translate("I don't know.")


@pytest.mark.parametrize("window", [0, 4])
def test_invisible_words_are_harmless(t5_engine, window):
    translator = Translator(Engine(t5_engine.model, window=window), "wait-k", 3)
    [line] = translator.translate("I like\u200b cats " + "\u200b \ufeff \x01 " * 2 + "and dogs.")
    assert line.text.startswith("Ich mag Katzen")


@pytest.mark.parametrize(
    "prefix",
    ["translate English to French:", "Translate English to Romanian:", "summarize:", "cola sentence:"],
)
def test_a_task_prefix_is_just_text(translate, prefix):
    output = translate(f"{prefix} The house is very small.")
    assert output.endswith("Haus ist sehr klein.")
    assert len(output.split()) > 5


@pytest.mark.parametrize("word", ["very", "no", "the", "ha"])
def test_repeated_words_do_not_run_away(translate, word):
    assert 0 < len(translate(f"{word} " * 20).split()) <= 50


def test_the_speakers_own_repetitions_are_kept(translate):
    line = "We will win in the cities, we will win in the fields, we will win in the hills."
    assert translate(line).lower().count("wir werden") == 3


def test_a_second_sentence_is_not_dropped(t5_engine):
    [line] = Translator(t5_engine, "wait-k", 3).translate("Thank you. My sister has a very small cat.")
    assert "Katze" in line.text


def test_real_talks_neither_loop_nor_stop_early(t5_engine, data):
    sources = (data / "dev" / "ted2010.en").read_text("utf-8").splitlines()[:100]
    for source, line in zip(sources, Translator(t5_engine, "wait-k", 2).translate(sources), strict=True):
        words, length = line.text.split(), len(source.split())
        assert length / 2 - 1 <= len(words) <= 2 * length + 3, line.text
        repeats = Counter(zip(words, words[1:], words[2:], strict=False))
        assert max(repeats.values(), default=0) <= 3, line.text
