"""Properties of decoding, for any text, window and sequence of actions."""

import gc
import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from simul import SimulError
from simul.agents.fixed import wait_k
from simul.decoding.cache import BLOCK
from simul.decoding.engine import Engine
from simul.decoding.guesser import train_guesser
from simul.decoding.lines import translate_lines
from simul.decoding.observation import observe
from simul.decoding.policy import Action
from simul.envs.single import TranslationEnv
from simul.transcripts.words import split_words
from tests.envs.playing import assert_same_sights, play
from tests.miniature import WORDS, toy_sentences, toy_translation

READ, WRITE, PREDICT = Action
AWKWARD = ["東京", "😀5", "dog.", "ship,", "...", "42", "\u200b", "</s>", "zebra", "(bed)", "a\x00b"]

toy_words = st.integers(0, 999).map(lambda seed: toy_sentences(1, seed)[0].split())
words = toy_words | st.lists(st.sampled_from(["the", *WORDS]) | st.sampled_from(AWKWARD), min_size=1, max_size=7)
paths = st.lists(st.sampled_from(Action), min_size=1, max_size=12)
windows = st.sampled_from([0, 1, 2, 4, 100])


def fresh(engine, window=4):
    return Engine(engine.model, engine.context.guesser, window)


def follow(engine, segment, actions):
    for action in actions:
        if not segment.finished:
            segment.act(action)
            engine.settle([segment])
    return segment


def finish(engine, segment):
    while not segment.finished:
        engine.step([segment], wait_k)
    return segment.text, segment.delays


@given(words, words, words, paths, windows)
def test_nothing_peeks(tiny_engine, heard, future, other_future, path, window):
    engine = fresh(tiny_engine, window)
    sights = (play(engine, " ".join(heard + rest), path, hidden_states=True)[1] for rest in (future, other_future))
    so_far = ([sight for sight in episode if sight.heard <= len(split_words(" ".join(heard)))] for episode in sights)
    assert_same_sights(*so_far, tolerance=0)


@given(words, paths, windows)
@example(["the", "\u200b", "dog"], [READ], 0)
def test_any_path_ends_and_takes_nothing_back(tiny_engine, source, path, window):
    episode, sights = play(fresh(tiny_engine, window), " ".join(source), path)
    delays = []
    for before, after in itertools.pairwise(sights):
        assert after.output.startswith(before.output)
        added = after.output.removeprefix(before.output)
        if before.output and added[:1].strip():
            assert not any(map(str.isalnum, added.split()[0]))
            delays.pop()
        delays += [after.heard] * len(added.split())
    assert episode.heard == len(split_words(" ".join(source)))
    assert episode.output
    assert list(episode.delays) == delays
    assert len(delays) == len(episode.output.split())


@given(toy_words, st.data(), windows)
def test_predict_hears_nothing_and_leaves_no_trace(tiny_engine, source, data, window):
    engine = fresh(tiny_engine, window)
    start = [READ, *data.draw(st.lists(st.sampled_from([READ, WRITE]), max_size=len(source) - 2))]
    plain, guessing = (follow(engine, engine.segment(3, text=" ".join(source)), start) for _ in range(2))
    assert guessing.act(PREDICT) == PREDICT
    engine.settle([guessing])
    assert (guessing.heard, guessing.text) == (plain.heard, plain.text)
    assert not guessing.mask()[PREDICT]

    for segment in plain, guessing:
        follow(engine, segment, [READ])
    assert (guessing.candidate, guessing.mask()) == (plain.candidate, plain.mask())
    states = observe([plain, guessing], hidden_states=True)[:, observe([plain]).shape[1] :]
    np.testing.assert_allclose(*states, atol=1e-4)
    assert finish(engine, guessing) == finish(engine, plain)


def test_predict_makes_the_candidate_agree_with_the_guess(tiny_engine):
    for noun, article in ("dog", "der"), ("door", "die"), ("ship", "das"):
        engine = Engine(tiny_engine.model, train_guesser([f"the {noun}"]))
        environment = TranslationEnv(source=["the bed sees."], model=engine)
        environment.reset()
        environment.step(READ)
        assert environment.step(PREDICT)[-1]["candidate"] == article


@given(toy_words, paths, st.integers(0, 2))
def test_a_read_encodes_only_the_window(tiny_engine, source, path, window):
    class Counting:
        def __getattr__(self, name):
            return getattr(tiny_engine.model.runtime, name)

        def encode(self, layout, *rest):
            sizes.append(len(layout.tokens))
            return tiny_engine.model.runtime.encode(layout, *rest)

    sizes = []
    engine = Engine(replace(tiny_engine.model, runtime=Counting()), tiny_engine.context.guesser, window)
    play(engine, " ".join(source), path)
    assert 0 < max(sizes) <= 2 * (window + 1) + 2  # two tokens a word, the full stop and the end


@given(words, paths, windows)
def test_drafts_and_looking_ahead_change_nothing(tiny_engine, source, path, window):
    engine = fresh(tiny_engine, window)
    segments = [engine.segment(3, horizon, " ".join(source)) for horizon in (1, 1, 6)]
    undrafted = segments[0]
    for action in itertools.cycle(path):
        for segment in segments:
            segment.act(action)
        undrafted.sentence.draft.clear()
        for segment in segments:
            engine.settle([segment])
        assert len({(s.text, s.candidate, s.finished) for s in segments}) == 1
        if undrafted.finished:
            break


@given(st.lists(words, min_size=2, max_size=6), st.integers(0, 4), windows)
def test_a_line_does_not_depend_on_its_batch(tiny_engine, sources, lag, window):
    engine, lines = fresh(tiny_engine, window), [" ".join(source) for source in sources]
    alone = [next(translate_lines(engine, wait_k, lag, [line])) for line in lines]
    assert list(translate_lines(engine, wait_k, lag, lines)) == alone


@given(words, paths, paths)
def test_forks_are_independent(tiny_engine, source, start, detour):
    def started():
        return follow(tiny_engine, tiny_engine.segment(3, text=" ".join(source)), start)

    original = started()
    fork = follow(tiny_engine, original.fork(), detour)
    later_fork = original.fork()
    assert finish(tiny_engine, fork) == finish(tiny_engine, follow(tiny_engine, started(), detour))
    assert finish(tiny_engine, original) == finish(tiny_engine, started()) == finish(tiny_engine, later_fork)


def test_memory_is_given_back(tiny_engine):
    engine = fresh(tiny_engine)

    def work():
        list(translate_lines(engine, wait_k, 3, toy_sentences(20)))
        abandoned = follow(engine, engine.segment(3, text="the dog sees the ship."), [READ, READ, WRITE])
        follow(engine, abandoned.fork(), [PREDICT])

    def free_blocks():
        work()
        gc.collect()
        return [sorted(cache.free) for cache in (engine.context.source_cache, engine.context.target_cache)]

    first = free_blocks()
    for blocks in first:
        assert blocks == list(range(0, blocks[-1] + 1, BLOCK))
    assert free_blocks() == first


def test_threads_can_share_an_engine(tiny_engine):
    engine, lines = fresh(tiny_engine), toy_sentences(24)

    def translate(lines):
        return list(translate_lines(engine, wait_k, 3, lines))

    with ThreadPoolExecutor(4) as pool:
        shared = [line for batch in pool.map(translate, itertools.batched(lines, 3, strict=True)) for line in batch]
    assert shared == translate(lines)


def test_waiting_for_the_next_word_is_what_makes_it_right(tiny_engine):
    sources = toy_sentences(50)

    def right(lag):
        lines = translate_lines(tiny_engine, wait_k, lag, sources)
        return sum(line.text == toy_translation(source) for line, source in zip(lines, sources, strict=True))

    assert right(1) < 25
    assert right(2) > 45


@pytest.mark.parametrize("actions", [[3], [-1], [0, 0], 0, [0.5], [[0]], ["READ"]])
def test_a_policy_that_returns_no_action_is_told_so(tiny_engine, actions):
    with pytest.raises(SimulError, match="one action for each observation"):
        list(translate_lines(tiny_engine, lambda observations, masks: actions, 3, ["the dog sees."]))
