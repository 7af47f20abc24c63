import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simul.transcripts.settling import Settler
from simul.transcripts.words import split_words

SPEECH = split_words("the price of energy has come down over time and the price of light has come down even more")


def said(*updates):
    """The words that go on to be translated, for updates written as "stable | tentative"."""
    settler, words = Settler(), []
    for update in updates:
        stable, _, tentative = (part.split() for part in update.partition("|"))
        taken, settled = settler.revise(stable, tentative)
        words += [word for word, is_taken in zip(stable, taken, strict=True) if not is_taken] + settled
    return " ".join(words)


def growing(count):
    return ["| " + " ".join(SPEECH[:length]) for length in range(1, count + 1)]


def test_a_word_settles_once_more_have_come_without_changing_it():
    assert said(*growing(2)) == ""
    assert said(*growing(5)) == "the price of"


def test_words_that_came_all_at_once_have_not_settled():
    assert said(growing(12)[-1], "something else entirely") == "something else entirely"


def test_a_revision_of_a_taken_word_is_not_doubled():
    assert said(*growing(6), "The prize of energy, has come down.") == "the price of energy has come down."


def test_words_that_were_missed_are_not_lost():
    assert said(*growing(5), "the low price of energy") == "the price of low energy"
    assert said(*growing(5), "we never said that") == "the price of we never said that"


def test_words_that_are_withdrawn_and_come_back_are_taken_once():
    assert said(*growing(6), "the", "", "price of energy has") == "the price of energy has"
    assert said(*growing(5), "| the ship", *growing(5), "the price of energy") == "the price of energy"


@pytest.mark.parametrize("later", ["We lost the game", "Nobody likes the idea", "their price"])
def test_withdrawn_words_do_not_swallow_other_speech(later):
    assert said(*growing(5), "", later) == f"the price of {later}"


@given(st.integers(0, 10_000))
def test_a_recogniser_that_revises_only_its_last_words_is_heard_exactly(seed):
    choose, updates, stable = random.Random(seed), [], 0
    for length in range(1, len(SPEECH) + 1):
        tail = SPEECH[stable:length]
        if choose.random() < 0.4:
            tail[-1] = choose.choice(["um", "the", tail[-1][:2]])
        frozen = choose.choice([0, 0, 0, choose.randrange(len(tail))])
        updates.append(f"{' '.join(tail[:frozen])} | {' '.join(tail[frozen:])}")
        stable += frozen
    assert said(*updates, " ".join(SPEECH[stable:])) == " ".join(SPEECH)
