from math import exp

import numpy as np
import pytest

from simul import SimulError
from simul.envs import Action
from simul.envs.completion import complete, completion
from simul.envs.rewards import (
    PROPORTION_PENALTY,
    REWARDS,
    WAIT_PENALTY,
    partial_bleu,
    weighted_latency_bleu,
)
from simul.envs.single import TranslationEnv
from simul.envs.task import Task
from tests.miniature import toy_sentences, toy_translation

READ, WRITE, _ = Action
SOURCE, REFERENCE = "the dog sees the ship.", "der Hund sieht das Schiff."
PROMPT_PATH = [READ, READ, WRITE, WRITE, READ, WRITE, READ, READ, WRITE, WRITE]


def walk(engine, actions, source=SOURCE, reference=REFERENCE, **arguments):
    environment = TranslationEnv(source=[source], reference=[reference], model=engine, **arguments)
    environment.reset()
    return environment.episode, [environment.step(action)[1] for action in actions]


@pytest.mark.parametrize("reward", ["partial-bleu", "potential-bleu"])
def test_shaping_pays_the_default_total_along_the_way(tiny_engine, reward):
    lines = [*toy_sentences(8), "the dog sees. the woman hears the bed.", "42. the king sees 🙂 and 日本 paints."]
    task = Task(lines, model=tiny_engine, reward=reward, lag=[0, 2.5, 6, 20])
    random = np.random.default_rng(0)
    episodes = task.start(random, 30, {"index": np.arange(30) % len(lines)})
    paid = {episode: [] for episode in episodes}
    while going := [episode for episode in episodes if not episode.done]:
        for episode, earned in zip(going, task.step(going, random.integers(3, size=len(going))), strict=True):
            paid[episode].append(earned)

    totals = [weighted_latency_bleu(episode) for episode in episodes]
    assert [sum(rewards) for rewards in paid.values()] == pytest.approx(totals, abs=1e-12)
    assert sum(any(rewards[:-1]) for rewards in paid.values()) > 20


def test_partial_bleu_prorates_the_length_of_the_reference(tiny_engine):
    episode, _ = walk(tiny_engine, PROMPT_PATH[:4])  # two of the reference's six tokens
    assert [partial_bleu(episode, share) for share in (0, 1 / 3, 1 / 2, 1)] == pytest.approx(
        [1, 1, exp(1 - 3 / 2), exp(1 - 6 / 2)]
    )


def test_potential_bleu_charges_for_a_wrong_word_when_it_is_written(tiny_engine):
    sentences = [SOURCE, "the clock sees the ship.", "the horse sees the ship."]
    verdicts = {}
    for source in sentences:  # the article that is written before the noun fits only one of these
        reference = toy_translation(source)
        episode, rewards = walk(tiny_engine, [READ, WRITE], source, reference, reward="potential-bleu")
        verdicts.setdefault(reference.startswith(episode.output), []).append(rewards[-1])
    assert max(verdicts[False]) < -0.05 < 0 < min(verdicts[True])


@pytest.mark.parametrize("heard", range(2, 9))
def test_a_completion_spans_the_sentences_of_a_segment(tiny_engine, heard):
    sentences = ["the dog sees.", "the woman hears the bed."]
    episode, _ = walk(tiny_engine, [READ] * heard + [WRITE] * (heard // 2), " ".join(sentences))
    complete(tiny_engine, [episode])
    assert completion(episode) == " ".join(map(toy_translation, sentences))


def test_a_completion_keeps_the_words_written_and_copies_a_name_once(tiny_engine):
    episode, _ = walk(tiny_engine, [READ, READ, WRITE, WRITE], "Иван sees the ship.")
    complete(tiny_engine, [episode])
    assert completion(episode) == "Иван sieht das Schiff."
    assert (episode.output, episode.heard) == ("Иван sieht", 2)


def test_a_completion_is_reused_while_the_output_agrees_with_it(tiny_engine):
    episode, _ = walk(tiny_engine, PROMPT_PATH, reward="potential-bleu")
    assert episode.notes["completions"] == {"": REFERENCE}


def test_potential_bleu_says_when_it_was_not_prepared(tiny_engine):
    with pytest.raises(SimulError, match="prepare"):
        walk(tiny_engine, [READ], reward=lambda episode: REWARDS["potential-bleu"](episode))


def test_gu_pays_gains_in_bleu_and_then_the_whole(tiny_engine):
    _, rewards = walk(tiny_engine, PROMPT_PATH, reference="der Fisch sieht das Schiff.", reward="gu", lag=3)
    # The precisions of "der", "der Hund", and the whole output; a zero is smoothed.
    first, second, whole = 1, (1 / 2 * 1 / 2) ** (1 / 2), (5 / 6 * 3 / 5 * 2 / 4 * 1 / 3) ** (1 / 4)
    assert rewards[:4] == pytest.approx([0, 0, first, second - first])
    assert rewards[-1] == pytest.approx(whole)


def test_gu_charges_for_waits_and_proportion_beyond_the_lag(tiny_engine):
    _, rewards = walk(tiny_engine, [READ] * 5 + [WRITE] * 5, reward="gu", lag=2)
    assert rewards[:5] == pytest.approx(np.array([0, 0, 1, 2, 2]) * -WAIT_PENALTY)
    wait_2 = (2 + 3 + 4 + 5 + 5) / 25
    assert rewards[-1] == pytest.approx(1 - PROPORTION_PENALTY * (1 - wait_2))
