import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from simul.adaptation.batches import source_words
from simul.adaptation.paths import Path, lay_out, replay
from simul.decoding.engine import Engine
from simul.decoding.policy import Action
from simul.model.loading import load_weights
from tests.miniature import toy_sentences


def walk(engine, sentence, window, random):
    """Take a random path through the engine. Returns it, and the state that chose each target token."""
    engine = Engine(engine.model, window=window)
    segment = engine.segment(3, text=sentence)
    reads, after, word_reads, states = [], [], [], []
    while not segment.finished:
        if segment.ended or (segment.mask()[Action.WRITE] and random.random() < 0.5):
            states += [step.state for step in segment.sentence.steps[: segment.sentence.candidate_size]]
            after += [len(reads) - 1] * segment.sentence.candidate_size
            word_reads += [len(reads) - 1] * segment.candidate.startswith(" ")
            segment.act(Action.WRITE)
        else:
            segment.stride = random.choice([1, 1, 1, 3])
            segment.act(Action.READ)
            reads.append(segment.heard)
        engine.settle([segment])
    words = source_words(sentence, engine.model.tokenizer, engine.model.config.end_token)
    return Path(words, segment.sentence.target[1:], window, reads, after, word_reads), np.array(states)


@given(st.integers(0, 10_000), st.lists(st.sampled_from([0, 1, 2, 4, 50]), min_size=1, max_size=3))
def test_the_training_pass_computes_what_the_engine_does_step_by_step(tiny_engine, seed, windows):
    random = np.random.default_rng(seed)
    sentences = toy_sentences(len(windows), seed)
    paths, states = zip(
        *(walk(tiny_engine, *case, random) for case in zip(sentences, windows, strict=True)), strict=True
    )

    with torch.no_grad():
        replayed = replay(load_weights(tiny_engine.model.pack), lay_out(paths))

    np.testing.assert_allclose(replayed, np.concatenate(states), atol=1e-4)
