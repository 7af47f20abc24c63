import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simul.evaluation.alignment import align


def shares(output, references):
    words = output.split()
    return [" ".join(words[share]) for share in align(words, references)]


@pytest.mark.parametrize(
    ("output", "references", "expected"),
    [
        ("Der Hund bellt laut Es regnet", ["der hund bellt", "es regnet"], ["Der Hund bellt laut", "Es regnet"]),
        ("a b e f", ["a b", "c d", "e f"], ["a b", "", "e f"]),
        ("a b c d", ["", "a b", " ", "c d", ""], ["", "a b", "", "c d", ""]),
        ("a ### b c </s> 東京", ["a ### b", "c </s> 東京"], ["a ### b", "c </s> 東京"]),
        ("", ["a", "b"], ["", ""]),
        ("a b", ["", ""], ["a b", ""]),
    ],
)
def test_words_go_to_their_reference(output, references, expected):
    assert shares(output, references) == expected


TEXTS = st.lists(st.sampled_from(["a", "B", "#", "###", "</s>", "é", "\0", "\x1b", "▁x", "\u200b"])).map(" ".join)


@settings(max_examples=10)
@given(TEXTS, st.lists(TEXTS, min_size=2))
def test_no_word_is_lost_or_doubled(output, references):
    assert " ".join(shares(output, references)).split() == output.split()
