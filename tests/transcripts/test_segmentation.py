import pytest
from hypothesis import given
from hypothesis import strategies as st

from simul.transcripts.segmentation import MAX_WORDS, Segmenter, ends_sentence
from simul.transcripts.words import join_words, split_words


@pytest.mark.parametrize("word", ["home.", "why?", "No!", 'said."', "2013.", "25.", "I."])
def test_words_that_end_an_english_sentence(word):
    assert ends_sentence(word, "en")


@pytest.mark.parametrize("word", ["home", "home,", "Dr.", "(Mrs.", "U.S.", "F.", "3.5", "well...", '"Why?"'])
def test_words_that_do_not(word):
    assert not ends_sentence(word, "en")


def test_a_german_ordinal_does_not():
    assert not ends_sentence("25.", "de")


def segments(text, language="en"):
    segmenter, found = Segmenter(language), [[]]
    for words, closes in [*map(segmenter.add, split_words(text)), segmenter.flush()]:
        found[-1] += words
        found += [[]] if closes else []
    return [join_words(words) for words in found if words]


def test_punctuated_speech_is_cut_at_its_full_stops_alone():
    first, second = "Dr. Lee paid 3.5 dollars in the U.S. and then we went home.", "what do you think?"
    assert segments(f"{first} {second}") == [first, second]


def test_unpunctuated_speech_gets_its_sentences():
    speech = (
        "we have been working on this problem for many years and we still do not know the answer "
        "so what can we do about it i think we have to start in america"
    )
    assert segments(speech)[-2:] == ["So what can we do about it?", "I think we have to start in America."]


def test_chinese_is_cut_by_character():
    assert split_words("我有3个iPhone。好！") == ["我", "有", "3", "个", "iPhone。", "好！"]
    assert segments("我有3个iPhone。好！", "zh") == ["我有3个iPhone。", "好！"]


@given(st.lists(st.sampled_from(split_words("so we think that it is good and you know")), min_size=1, max_size=150))
def test_no_word_is_lost_and_no_segment_is_too_long(words):
    found = [segment.lower().rstrip(".?").split() for segment in segments(" ".join(words))]
    assert [word for segment in found for word in segment] == words
    assert max(map(len, found)) <= MAX_WORDS + 2
