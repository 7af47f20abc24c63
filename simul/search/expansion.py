"""How the hypotheses of a batch may go on: by the prefix, by a required phrase, or as the models and the rules say."""

from collections.abc import Iterator, Sequence

import numpy as np

from simul.decoding import rules
from simul.decoding.engine import Engine
from simul.decoding.pieces import BLANK, BOUNDARY, END, UNWRITABLE
from simul.search import trees
from simul.search.beam import Beam, Found, Options, search
from simul.search.grid import NO_ENDING, Progress
from simul.search.settings import Settings
from simul.search.task import Task

SPARE = 4  # tokens ranked beyond those wanted, since the rules may forbid some
TINY = 1e-37  # in place of a probability of 0

type Option = tuple[int, float, Progress]  # a token, its log probability, and where that leaves the phrases


def find(engines: Sequence[Engine], tasks: Sequence[Task], settings: Settings) -> None:
    """Give each task its `found`. Most phrases are written unasked, so the costly grid is only a second try."""
    for member, engine in enumerate(engines):
        trees.encode(engine, [task.sentences[member] for task in tasks])
    for task, found in zip(tasks, _Expansion(engines, tasks, settings, grid=False).search(), strict=True):
        task.found = [each for each in found if not task.missing(each.tokens)]
        if not task.found or (task.found[0] is not found[0] and not settings.sample):
            _search_grid(engines, task, settings, found[0].tokens)
        for sentence in task.sentences:
            sentence.release()


def _search_grid(engines: Sequence[Engine], task: Task, settings: Settings, best: list[int]) -> None:
    """One at a time, since a grid is as large as a batch of beams."""
    added = sum(len(task.tokenizer.encode_target(phrase.text)) for phrase in task.missing(best))
    # An unlikely phrase costs so much that padding the sentence would raise its mean.
    longest = len(best) - len(task.prefix) + added + 1
    [found] = _Expansion(engines, [task], settings, grid=True).search(longest)
    task.found = sorted(task.found + found, key=lambda each: -each.score)[: settings.width]


class _Expansion:
    def __init__(self, engines: Sequence[Engine], tasks: Sequence[Task], settings: Settings, grid: bool) -> None:
        self._engines, self._tasks, self._settings = engines, tasks, settings
        self._sampling = bool(settings.sample) and not grid
        self._config, self._kinds = engines[0].model.config, engines[0].context.kinds
        self._progress: Sequence[Progress] = [
            Progress(task.missing(task.prefix) if grid else (), ending=NO_ENDING if task.prefix else None)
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
        return search(
            self._expand, given, settings.width, config.start_token, config.end_token, settings.length_penalty, longest
        )

    def _expand(self, beam: Beam) -> Options:
        owners, firsts, counts = np.unique(beam.owners, return_index=True, return_counts=True)
        for owner, first, count in zip(owners.tolist(), firsts.tolist(), counts.tolist(), strict=True):
            own = slice(first, first + count)
            for tree in self._trees[owner]:
                tree.branch(beam.parents[own] - self._firsts[owner], beam.tokens[own, -1])
        self._firsts[owners] = firsts
        for member, engine in enumerate(self._engines):
            trees.decode(engine, [self._trees[owner][member] for owner in owners])

        options: list[tuple[int, int, float, Progress]] = []
        targets = beam.tokens.tolist()
        for owner, first in zip(owners.tolist(), firsts.tolist(), strict=True):
            tokens, rows = trees.mean([tree.next for tree in self._trees[owner]], self._config.target_vocabulary)
            for parent, row in enumerate(rows, first):
                progress = self._progress[beam.origins[parent]]
                for option in self._options(self._tasks[owner], targets[parent], progress, tokens, row):
                    options.append((parent, *option))
        parents, chosen, gains, self._progress = zip(*options, strict=True)
        return Options(*map(np.array, (parents, chosen, gains, [each.bank for each in self._progress])))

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
