"""The batched engine that every interface steps."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache, partial
from math import ceil
from pathlib import Path

import numpy as np

from simul.decoding import passes
from simul.decoding.context import Context
from simul.decoding.guesser import Guesser, load_guesser
from simul.decoding.memorising import knows
from simul.decoding.observation import masks, observe
from simul.decoding.policy import Action, Policy
from simul.decoding.segment import Segment
from simul.decoding.sentence import Sentence
from simul.decoding.tables import load_tables
from simul.errors import SimulError
from simul.guidance.corrections import read_corrections
from simul.guidance.glossary_file import GlossarySource, as_glossary
from simul.guidance.guide import Guide
from simul.model.loading import Model, load_model
from simul.model.pack import CORRECTIONS, resolve
from simul.transcripts.words import split_words

MAX_LAG = 1000
KNOWN_TERMS = 20_000
MIN_SHARED = 6  # fewer sentences are quicker on one core, which reads the weights once


def check_lag(lag: float) -> float:
    if not 0 <= lag <= MAX_LAG:
        raise SimulError(f"the lag must be between 0 and {MAX_LAG} words, not {lag:g}")
    return lag


class Engine:
    """Safe to share between threads; each segment belongs to one thread at a time."""

    def __init__(self, model: Model, guesser: Guesser | None = None, window: int | None = None) -> None:
        self.model, self.context = model, Context(model, guesser)
        self.context.knows = lru_cache(KNOWN_TERMS)(partial(knows, self.context))
        self.window = model.pack.manifest.window if window is None else window
        self.guide = Guide()  # for segments that are given none
        self._pool = ThreadPoolExecutor(model.runtime.workers, "engine")

    def segment(self, lag: float, horizon: int = 1, text: str | None = None, guide: Guide | None = None) -> Segment:
        """A new segment: open, or with all of `text` arrived and none of it heard."""
        segment = Segment(self.context, lag, self.window, horizon, guide or self.guide)
        if text is not None:
            segment.words, segment.closed = split_words(text), True
        return segment

    def step(self, segments: Sequence[Segment], policy: Policy) -> None:
        """One round: a pass of the model where one is due, then an action wherever the candidate is ready.

        No segment waits for another's long word, so the batch stays full.
        """
        for segment in segments:
            segment.read_if_wanted()
        self._advance(segments)
        ready = [s for s in segments if not (s.sentence.decoding or s.wants_word or s.finished)]
        choosing = [segment for segment in ready if not segment.ended and segment.sentence.can_commit]
        actions = dict(zip(choosing, _choose(policy, choosing), strict=True)) if choosing else {}
        for segment in ready:
            segment.act(actions.get(segment, Action.READ))

    def settle(self, segments: Sequence[Segment]) -> None:
        """Compute until every segment has its whole candidate."""
        while segments:
            for segment in segments:
                segment.sentence.insist()
            segments = self._advance(segments)

    def compute(self, sentences: Sequence[Sentence]) -> None:
        """One pass of the encoder over those that need it, and one of the decoder over all."""
        with self.context.lock:
            for sentence in sentences:  # the tables may move when they grow, so that happens before any call
                sentence.complete_draft()
                sentence.source_rows.reserve(len(sentence.source) + len(sentence.unheard))
                sentence.target_rows.reserve(len(sentence.target) + len(sentence.draft))
            by_length = sorted(sentences, key=lambda sentence: len(sentence.source))
            stale = [sentence for sentence in by_length if sentence.stale_from is not None]
            self.in_chunks(partial(passes.encode, self.context), stale)
            self.in_chunks(partial(passes.decode, self.context), by_length)

    def in_chunks[T](self, work: Callable[[Sequence[T]], None], items: Sequence[T]) -> None:
        """Share the items out among the cores. They should be in order of size."""
        workers, chunk_size = self.model.runtime.workers, self.model.runtime.chunk_size
        if len(items) < MIN_SHARED:
            if items:
                work(items)
            return
        count = workers * ceil(len(items) / (workers * chunk_size))
        chunks = (items[len(items) * n // count : len(items) * (n + 1) // count] for n in reversed(range(count)))
        for job in wait([self._pool.submit(work, chunk) for chunk in chunks]).done:
            job.result()

    def _advance(self, segments: Sequence[Segment]) -> list[Segment]:
        due = [segment for segment in segments if segment.sentence.decoding]
        self.compute([segment.sentence for segment in due])
        for segment in due:
            segment.catch_up()
        return due


def open_engine(
    pair: str | None = None,
    model: str | Path | None = None,
    window: int | None = None,
    precision: str | None = None,
    device: str = "cpu",
    glossary: GlossarySource | None = None,
) -> Engine:
    pack = resolve(pair, model).with_window(window)
    terms = None if glossary is None else as_glossary(glossary, pack.languages)  # before the slow part
    corrections = read_corrections(pack.parts[CORRECTIONS]) if CORRECTIONS in pack.parts else None
    engine = Engine(load_model(pack, precision, device), load_guesser(pack))
    engine.guide = Guide(terms, load_tables(engine.context, corrections) if corrections else ())
    return engine


def _choose(policy: Policy, segments: Sequence[Segment]) -> list[int]:
    actions = np.asarray(policy(observe(segments, getattr(policy, "hidden_states", False)), masks(segments)))
    chosen = actions.tolist()
    if actions.shape != (len(segments),) or not set(chosen) <= {0, 1, 2}:
        raise SimulError("a policy must return one action for each observation: 0, 1 or 2")
    return [int(action) for action in chosen]
