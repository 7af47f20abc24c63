"""How the hypotheses of a batch may go on: by the prefix, by a required phrase, or as the models and the rules say."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from simul.decoding import rules
from simul.decoding.engine import Engine
from simul.decoding.pieces import BLANK, BOUNDARY, END, UNWRITABLE
from simul.search import trees
from simul.search.beam import Beam, Found, Options, search
from simul.search.grid import NO_ENDING, Progress
from simul.search.pruning import Additions, Pruning
from simul.search.settings import Settings
from simul.search.task import Task

BATCH_TOKENS = 8192  # source tokens times hypotheses, which is what memory goes by
SPARE = 4  # tokens ranked beyond those wanted, since the rules may forbid some
TINY = 1e-37  # in place of a probability of 0

type Option = tuple[int, float, Progress]  # a token, its log probability, and where that leaves the phrases
type Watch = Callable[[Sequence[Task], Beam, Options], None]


class Finder(NamedTuple):
    engines: Sequence[Engine]
    settings: Settings
    pruning: Pruning
    watch: Watch | None = None  # is shown each step before it is pruned

    def find(self, tasks: Sequence[Task]) -> None:
        """Give each task its `found`, in batches of like length."""
        waiting = sorted((task for task in tasks if not task.found), key=lambda task: len(task.source))
        while waiting:
            count = max(1, BATCH_TOKENS // (max(self.settings.width, 4) * len(waiting[-1].sentence.source) + 16))
            self._search(waiting[-count:])
            del waiting[-count:]

    def _search(self, tasks: Sequence[Task]) -> None:
        """Most phrases are written unasked, so the costly grid is only a second try."""
        for member, engine in enumerate(self.engines):
            trees.encode(engine, [task.sentences[member] for task in tasks])
        for task, found in zip(tasks, _Expansion(self, tasks, grid=False).search(), strict=True):
            task.found = [each for each in found if not task.missing(each.tokens)]
            if not task.found or (task.found[0] is not found[0] and not self.settings.sample):
                self._search_grid(task, found[0].tokens)
            for sentence in task.sentences:
                sentence.release()

    def _search_grid(self, task: Task, best: list[int]) -> None:
        """One at a time, since a grid is as large as a batch of beams."""
        added = sum(len(task.tokenizer.encode_target(phrase.text)) for phrase in task.missing(best))
        # An unlikely phrase costs so much that padding the sentence would raise its mean.
        longest = len(best) - len(task.prefix) + added + 1
        [found] = _Expansion(self, [task], grid=True).search(longest)
        task.found = sorted(task.found + found, key=lambda each: -each.score)[: self.settings.width]


class _Expansion:
    def __init__(self, finder: Finder, tasks: Sequence[Task], grid: bool) -> None:
        self._engines, self._settings, self._pruning, self._watch = finder
        self._tasks, self._sampling = tasks, bool(finder.settings.sample) and not grid
        self._config, self._kinds = finder.engines[0].model.config, finder.engines[0].context.kinds
        self._progress: Sequence[Progress] = [
            Progress(task.missing(task.prefix) if grid else (), ending=NO_ENDING if task.whole_prefix else None)
            for task in tasks
        ]
        self._trees = []
        for task, progress in zip(tasks, self._progress, strict=True):
            openings = [each for first in (False, True) for each in progress.forced(task.tokenizer, first)]
            needed = [token for opening, after in openings for token in (opening, *after.rest)]
            self._trees.append([trees.Tree(sentence, needed) for sentence in task.sentences])
        self._firsts = np.arange(len(tasks))  # each task's first place in the last beam

    def search(self, longest: int | None = None) -> list[list[Found]]:
        given, config, settings = np.array([len(task.prefix) for task in self._tasks]), self._config, self._settings
        scoring = settings.length_penalty, longest, self._pruning.weights
        return search(self._expand, given, settings.width, config.start_token, config.end_token, *scoring)

    def _expand(self, beam: Beam) -> Options:
        owners, firsts, counts = np.unique(beam.owners, return_index=True, return_counts=True)
        for owner, first, count in zip(owners.tolist(), firsts.tolist(), counts.tolist(), strict=True):
            own = slice(first, first + count)
            for tree in self._trees[owner]:
                tree.branch(beam.parents[own] - self._firsts[owner], beam.tokens[own, -1])
        self._firsts[owners] = firsts
        for member, engine in enumerate(self._engines):
            trees.decode(engine, [self._trees[owner][member] for owner in owners])

        parts, progress = zip(*map(partial(self._expand_task, beam), owners.tolist()), strict=True)
        options, self._progress = Options(*map(np.concatenate, zip(*parts, strict=True))), [*chain(*progress)]
        if self._watch:
            self._watch(self._tasks, beam, options)
        return options

    def _expand_task(self, beam: Beam, owner: int) -> tuple[Options, Sequence[Progress]]:
        task, own, first = self._tasks[owner], self._trees[owner], self._firsts.item(owner)
        columns, rows = trees.mean([tree.next for tree in own], self._config.target_vocabulary)
        options = [
            (parent, *option)
            for parent, row in enumerate(rows, first)
            for option in self._options(
                task, beam.tokens[parent].tolist(), self._progress[beam.origins[parent]], columns, row
            )
        ]
        *numbers, progress = zip(*options, strict=True)
        parents, tokens, gains = map(np.array, numbers)
        added = Additions(task, tokens, beam.tokens[parents, 1:], own[0].covering[parents - first])
        features = np.column_stack([gains, *self._pruning.columns(added)])
        return Options(parents, tokens, features, np.array([each.bank for each in progress])), progress

    def _options(
        self, task: Task, target: list[int], progress: Progress, tokens: np.ndarray, probabilities: np.ndarray
    ) -> Iterator[Option]:
        def gain(token: int) -> float:
            return float(np.log(max(probabilities.item(np.argmax(tokens == token)), TINY)))

        free = len(target) - 1 - len(task.prefix)  # how many tokens follow the prefix
        if free < 0:
            yield task.prefix[len(target) - 1], 0.0, progress
            return
        for token, after in progress.forced(task.tokenizer, first=len(target) == 1):
            yield token, gain(token), after
        if progress.rest:
            return
        if free >= task.sentence.length_limit:
            if progress.is_done:
                yield self._config.end_token, gain(self._config.end_token), progress
            return
        gains, width = np.log(np.maximum(probabilities, TINY)), self._settings.width
        if not self._sampling:
            yield from self._allowed(task, target, progress, tokens, gains, gains, width + 1)
            return
        for _ in range(1 if free else width):  # the highest after Gumbel noise is a fair draw from those allowed
            noisy = gains / self._settings.temperature + task.random.gumbel(size=len(gains))
            yield from self._allowed(task, target, progress, tokens, gains, noisy, 1)

    def _allowed(
        self,
        task: Task,
        target: list[int],
        progress: Progress,
        tokens: np.ndarray,
        gains: np.ndarray,
        ranks: np.ndarray,
        count: int,
    ) -> Iterator[Option]:
        for column in _descending(ranks, count + SPARE):
            token = tokens.item(column)
            if self._allows(task, target, progress, token) and (
                after := progress.after(task.tokenizer.decode([token]))
            ):
                yield token, gains.item(column), after
                if not (count := count - 1):
                    return

    def _allows(self, task: Task, target: list[int], progress: Progress, token: int) -> bool:
        kind = self._kinds[token]
        if kind & UNWRITABLE or (kind & BOUNDARY and self._kinds[target[-1]] & BLANK):
            return False
        if kind & END:
            return progress.is_done and rules.covers_source(task.sentence, target)
        return not rules.loops(task.sentence, target, token)


def _descending(values: np.ndarray, likely: int) -> Iterator[int]:
    """Places from the highest value down. Only the first `likely` are sorted, unless more are asked for."""
    order = np.argpartition(-values, min(likely, len(values) - 1))
    for part in order[:likely], order[likely:]:
        yield from part[np.argsort(-values[part])].tolist()
