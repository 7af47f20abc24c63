"""One pass of the encoder or the decoder over a batch of sentences."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from simul.decoding import rules
from simul.decoding.context import Context
from simul.decoding.pieces import END, STOP, WITHHELD
from simul.decoding.sentence import PROMPT, Sentence, Step
from simul.guidance.choice import Choice, Moment
from simul.model.layout import MASKED, Array, Layout, continuation, padded


class Decoded(NamedTuple):
    entries: Array
    states: np.ndarray  # (packed, width)
    probabilities: np.ndarray  # (packed, columns)
    alignment: np.ndarray  # (batch, query, source)
    extra: np.ndarray  # (batch, extra): the tokens of the last columns


def encode(context: Context, sentences: Sequence[Sentence]) -> None:
    """Compute each sentence's window again, against its final states."""
    runs, pasts, rows = [], [], []
    for sentence in sentences:
        start, index = sentence.stale_from, sentence.source_rows.index
        runs.append(sentence.source[start:] + sentence.unheard)
        pasts.append(index[:start])
        rows.append(index[start : len(sentence.source) + len(sentence.unheard)])
    cache = context.source_cache
    own_tables = cache.tables[: 2 * context.model.config.encoder_layers]
    entries, states = context.model.runtime.encode(continuation(runs, pasts, causal=False), own_tables)
    cache.store(np.concatenate(rows), entries)
    end = 0
    for sentence, run in zip(sentences, runs, strict=True):
        end += len(run)
        if len(run) > len(sentence.unheard):
            sentence.source_state = states[end - 1 - len(sentence.unheard)].copy()
        sentence.stale_from = None


def run_decoder(context: Context, sentences: Sequence[Sentence], runs: list[list[int]], starts: list[int]) -> Decoded:
    """Run tokens that follow the first `starts` target tokens of each sentence. Nothing is stored."""
    pasts = [sentence.target_rows.index[:start] for sentence, start in zip(sentences, starts, strict=True)]
    return run_layout(context, sentences, continuation(runs, pasts, causal=True))


def run_given(context: Context, sentences: Sequence[Sentence], targets: list[list[int]]) -> Decoded:
    """Encode these new sentences, and predict each token of their targets. It is safe beside running streams."""
    distinct = list(dict.fromkeys(sentences))
    with context.lock:
        for sentence in distinct:
            sentence.source_rows.reserve(len(sentence.source) + 1)
            sentence.target_rows.reserve(1)  # the graph wants its tables, even with no past
        encode(context, distinct)
    runs = [[context.model.config.start_token, *tokens[:-1]] for tokens in targets]
    return run_decoder(context, sentences, runs, [0] * len(runs))


def run_layout(context: Context, sentences: Sequence[Sentence], layout: Layout) -> Decoded:
    """Run target tokens against each sentence's source. Nothing is stored."""
    source_rows = padded([s.source_rows.index[: len(s.source) + len(s.unheard)] for s in sentences], fill=-1)
    mask = (source_rows < 0)[:, None] * np.float32(MASKED)
    extra = padded([[*sentence.extra] or [context.filler] for sentence in sentences], fill=context.filler)
    tables = context.target_cache.tables + context.source_cache.tables[2 * context.model.config.encoder_layers :]
    entries, states, probabilities, alignment = context.model.runtime.decode(
        layout, [np.maximum(source_rows, 0), mask, extra], tables
    )
    return Decoded(entries, states, probabilities, alignment, extra)


def decode(context: Context, sentences: Sequence[Sentence]) -> None:
    """Give each sentence its next step, and as many more as its draft got right."""
    runs, starts, rows = [], [], []
    for sentence in sentences:
        starts.append(start := len(sentence.target) - 1 - sentence.forced)
        runs.append(sentence.target[start:] + [token for token, _ in sentence.draft])
        rows.append(sentence.target_rows.index[start : start + len(runs[-1])])
    decoded = run_decoder(context, sentences, runs, starts)
    context.target_cache.store(np.concatenate(rows), decoded.entries)

    best, statistics = _summarise(context, decoded.probabilities)
    attention = _attention(sentences, decoded.alignment).tolist()
    first = 0
    for number, (sentence, run, attended) in enumerate(zip(sentences, runs, attention, strict=True)):
        draft, extra = iter(sentence.draft), decoded.extra[number]
        for place in range(sentence.forced, len(run)):
            row = first + place
            token = context.token(best[row], extra)
            if not rules.allows(sentence, token, context.kinds[token]):
                token, statistics[row][0] = _best_allowed(sentence, decoded.probabilities[row], extra)
            withheld = False
            if sentence.steering and not sentence.steering.is_idle:
                now = moment(sentence, decoded, number, place, row, sentence.target[1:])
                token, statistics[row][0], withheld = sentence.steering.steer(now, Choice(token, statistics[row][0]))
            kind = context.kinds[token] | WITHHELD * withheld
            expected, survived = next(draft, (None, 0))
            survived = survived + 1 if token == expected else 0
            sentence.target.append(token)
            sentence.steps.append(Step(token, kind, survived, decoded.states[row], *statistics[row], *attended[place]))
            if kind & END or token != expected:
                break
        first += len(run)
        sentence.draft, sentence.forced = [], 0
        sentence.review()


def moment(sentence: Sentence, decoded: Decoded, number: int, place: int, row: int, target: list[int]) -> Moment:
    """What a guide sees at this place in the run of the batch's sentence `number`, which is packed at `row`."""
    context = sentence.context
    attention = decoded.alignment[number, place, : len(sentence.source)].copy()
    attention[: sentence.word_starts[0]] = 0
    return Moment(
        target,
        sentence.complete,
        bool(sentence.steps),
        decoded.states[row],
        sentence.source,
        attention,
        context.token(int(decoded.probabilities[row].argmax()), decoded.extra[number]),
        partial(context.probability, decoded.probabilities[row], decoded.extra[number]),
        lambda token: rules.allows(sentence, token, context.kinds[token]),
    )


def _summarise(context: Context, probabilities: np.ndarray) -> tuple[list[int], list[list[float]]]:
    """Each row's best column; and its confidence, runner-up, sharpness and probability of the end."""
    rows, best = np.arange(len(probabilities)), probabilities.argmax(1)
    statistics = np.empty((4, len(rows)), np.float32)
    statistics[0] = probabilities[rows, best]
    statistics[2] = np.vecdot(probabilities, probabilities)
    statistics[3] = probabilities[:, context.end_column]
    probabilities[rows, best] = 0
    statistics[1] = probabilities.max(1)
    probabilities[rows, best] = statistics[0]
    return best.tolist(), statistics.T.tolist()


def _attention(sentences: Sequence[Sentence], alignment: np.ndarray) -> np.ndarray:
    """(batch, query, 3): attention on the last word and the one before, and the aligned word's distance."""
    numbers = padded([sentence.word_numbers for sentence in sentences], fill=PROMPT)[:, None]
    distances = np.array([len(sentence.words) - 1 for sentence in sentences])[:, None, None] - numbers
    spoken = alignment[:, :, : numbers.shape[2]] * (numbers != PROMPT)
    summary = np.empty((*spoken.shape[:2], 3), np.float32)
    summary[..., 0] = np.vecdot(spoken, distances == 0)
    summary[..., 1] = np.vecdot(spoken, distances == 1)
    summary[..., 2] = distances[np.arange(len(sentences))[:, None], 0, spoken.argmax(2)]
    return summary


def _best_allowed(sentence: Sentence, probabilities: np.ndarray, extra: np.ndarray) -> tuple[int, float]:
    """The likeliest token that the rules allow, and its confidence.

    A wish to end the sentence counts against that confidence, since more source will settle it.
    A wish to change a committed word does not, since nothing will.
    """
    context, remaining = sentence.context, 1.0
    for column in np.argsort(-probabilities):
        token, probability = context.token(column, extra), float(probabilities[column])
        kind = context.kinds[token]
        if rules.allows(sentence, token, kind):
            return token, probability / max(remaining, probability, 1e-4)
        if not kind & (END | STOP):
            remaining -= probability
    return context.model.config.end_token, 0.0
