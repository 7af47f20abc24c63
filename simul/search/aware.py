"""Search-aware tuning (Liu and Huang 2014): search weights that keep promising prefixes in the beam.

The hypotheses of one length compete in a *bin*, and each bin is one more list for the tuner.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from simul.decoding.engine import Engine
from simul.errors import SimulError
from simul.search.beam import Beam, Options
from simul.search.expansion import Finder
from simul.search.pruning import MODEL, Pruning
from simul.search.searcher import LINES, check_weights, pack_counts, search_gains
from simul.search.settings import Settings
from simul.search.task import Line, Task
from simul.settings import check, setting
from simul.tuning.metrics import Bleu, Metric
from simul.tuning.settings import Settings as TunerSettings
from simul.tuning.table import Table
from simul.tuning.tuners import tune
from simul.tuning.weights import FORMAT, Weights

STRIDE = 4  # tokens between the bins that are used, since neighbours are much alike
FINISHED = 0  # in place of the last bin's length

type Tokens = tuple[int, ...]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    unfinished: str = setting("potential", "how to score prefixes", choices=["potential", "partial", "none"])
    search_beam: int = setting(4, "the beam that the weights are for", least=1, most=32)
    rounds: int = setting(3, "of searching and tuning", least=1)

    def __post_init__(self) -> None:
        check(self)


def tune_search(
    engine: Engine,
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    metric: Metric,
    settings: TunerSettings,
    plan: Plan,
    start: Mapping[str, float] | None = None,
) -> Weights:
    """The weights whose own search scored best, among the start and those of each round."""
    if plan.unfinished == "partial" and not isinstance(metric, Bleu):
        raise SimulError("only BLEU has a partial form; score unfinished hypotheses by their potential")
    pool = _Pool(engine, sources, references, metric, plan)
    start = check_weights(start or {MODEL: 1.0}, pool.names, engine.model.pack)
    tried = [np.array([start.get(name, 0.0) for name in pool.names])]
    scores = [pool.search(tried[0])]
    for number in range(1, plan.rounds + 1):
        tried.append(tune(pool.table(), tried[-1], settings))
        scores.append(pool.search(tried[-1]))
        log.info("round %d: %s %.2f", number, metric.name, scores[-1])
    note = (
        f"search weights: {settings.method}, seed {settings.seed}, beam {plan.search_beam}, unfinished "
        f"{plan.unfinished}, {len(pool.lines)} lines: {metric.name} {scores[0]:.2f} -> {max(scores):.2f}"
    )
    return Weights(FORMAT, dict(zip(pool.names, tried[np.argmax(scores)].tolist(), strict=True)), note=note)


class _Pool:
    """The bins of all the searches so far."""

    def __init__(
        self, engine: Engine, sources: Sequence[str], references: Sequence[Sequence[str]], metric: Metric, plan: Plan
    ) -> None:
        self._engine, self._metric, self._plan = engine, metric, plan
        self._gains = search_gains(engine, pack_counts(engine.model.pack))
        self.names = [MODEL, *self._gains]
        self.lines: list[tuple[list[str], Sequence[str]]] = []
        for source, own in zip(sources, references, strict=True):
            words, *more = Line(source).sentences(engine.model.pack.languages[0])
            if not (more or self._task(words).found):  # the reference of several sentences is not that of a bin
                self.lines.append((words, own))
        if not self.lines:
            raise SimulError("no line of the source is a single sentence to translate")
        self._bins = defaultdict[tuple[int, int], dict[Tokens, np.ndarray]](dict)  # by line and length
        self._texts: dict[tuple[int, Tokens], str] = {}  # that unfinished hypotheses are scored as
        self._lengths: dict[int, int] = {}  # of each line's first translation, in tokens

    def search(self, weights: np.ndarray) -> float:
        """Add the bins of a search with these weights, and return its score."""
        tasks = {self._task(words): line for line, (words, _) in enumerate(self.lines)}

        def watch(batch: Sequence[Task], beam: Beam, options: Options) -> None:
            if (length := beam.tokens.shape[1]) % STRIDE or self._plan.unfinished == "none":
                return
            owners, means = beam.owners[options.parents], (beam.sums[options.parents] + options.gains) / length
            tokens = np.column_stack([beam.tokens[options.parents, 1:], options.tokens])
            order = np.argsort(-means @ weights, kind="stable")
            order = order[options.tokens[order] != self._engine.model.config.end_token]
            for owner in np.unique(owners).tolist():  # those that are kept, and as many that are just pruned
                for option in order[owners[order] == owner][: 2 * self._plan.search_beam]:
                    self._bins[tasks[batch[owner]], length][tuple(tokens[option].tolist())] = means[option]

        pruning = Pruning(dict(zip(self.names, weights.tolist(), strict=True)), self._gains)
        Finder([self._engine], Settings(self._plan.search_beam), pruning, watch).find(list(tasks))
        sums = []
        for task, line in tasks.items():
            self._lengths.setdefault(line, len(task.found[0].tokens))
            for found in task.found:
                self._bins[line, FINISHED][tuple(found.tokens)] = np.array(found.sums) / (len(found.tokens) + 1)
            sums.append(self._metric.statistics([task.text(task.found[0].tokens)], self.lines[line][1])[0])
        return float(self._metric.score(np.sum(sums, 0)))

    def table(self) -> Table:
        if self._plan.unfinished == "potential":
            self._complete((line, each) for (line, length), own in self._bins.items() if length for each in own)
        tasks, statistics = [self._task(words) for words, _ in self.lines], []
        for (line, length), rivals in self._bins.items():
            completions = self._texts if length else {}
            texts = [completions.get((line, tokens)) or tasks[line].text(list(tokens)) for tokens in rivals]
            statistics.append(self._metric.statistics(texts, self.lines[line][1]))
            if length and self._plan.unfinished == "partial":
                statistics[-1][:, 1] *= min(1, length / self._lengths[line])  # the reference's length, prorated
        features = np.array([means for rivals in self._bins.values() for means in rivals.values()])
        return Table(features, np.vstack(statistics), np.array(list(map(len, statistics))), self._metric.score)

    def _complete(self, prefixes: Iterable[tuple[int, Tokens]]) -> None:
        """Greedily, from the shortest: a completion is also that of each longer prefix on its way."""
        finder = Finder([self._engine], Settings(beam=1), Pruning())
        waiting = sorted(prefixes, key=lambda prefix: len(prefix[1]))
        while waiting := [prefix for prefix in waiting if prefix not in self._texts]:
            batch = [prefix for prefix in waiting[:LINES] if len(prefix[1]) == len(waiting[0][1])]
            tasks = [self._task(self.lines[line][0], tokens) for line, tokens in batch]
            finder.find(tasks)
            for (line, prefix), task in zip(batch, tasks, strict=True):
                tokens = task.found[0].tokens
                for length in range(len(prefix), len(tokens) + 1, STRIDE):
                    self._texts[line, tuple(tokens[:length])] = task.text(tokens)

    def _task(self, words: list[str], prefix: Tokens = ()) -> Task:
        task = Task([self._engine], words, Line(""), np.random.default_rng(0))
        task.prefix = list(prefix)
        return task
