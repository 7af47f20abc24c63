import numpy as np
import pytest

from simul.decoding.sentence import Sentence

HEARD = ["the", "dog", "sees", "the", "door", "the", "ship"]


def after_hearing(engine, window):
    sentence = Sentence(engine.context, window)
    sentence.hear(HEARD, complete=False)
    engine.compute([sentence])
    return sentence


def write(sentence, count):
    sentence.force(sentence.context.model.tokenizer.encode_target(" ".join(["der"] * count)))


@pytest.mark.parametrize(
    ("window", "written", "revised"), [(8, 0, 7), (8, 3, 4), (8, 6, 2), (8, 9, 2), (3, 0, 3), (1, 6, 1), (0, 0, 0)]
)
def test_a_read_revises_the_words_that_await_translation(tiny_engine, window, written, revised):
    sentence = after_hearing(tiny_engine, window)
    write(sentence, written)
    sentence.hear(["sees"], complete=False)
    assert sentence.stale_from == sentence.word_starts[len(HEARD) - revised]


def test_a_guess_leaves_no_trace_in_words_that_were_translated_since(tiny_engine):
    states = []
    for guess in "dog", "bed":
        sentence = after_hearing(tiny_engine, 8)
        sentence.suppose(guess)
        tiny_engine.compute([sentence])
        write(sentence, 5)
        sentence.hear(["sees"], complete=False)
        tiny_engine.compute([sentence])
        states.append(sentence.source_state)
    np.testing.assert_allclose(*states, atol=1e-5)
