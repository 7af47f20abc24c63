"""From lines to their ranked hypotheses."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import batched, product
from pathlib import Path

import numpy as np

from simul.decoding.engine import Engine
from simul.errors import SimulError
from simul.model.critics import CRITICS
from simul.model.pack import COUNTS, WEIGHTS, Pack
from simul.search import features, pruning
from simul.search.counts import Counts, read_counts
from simul.search.criticism import critics
from simul.search.expansion import Finder
from simul.search.settings import Settings
from simul.search.task import Line, Task
from simul.transcripts.words import needs_space
from simul.tuning.nbest import Hypothesis
from simul.tuning.weights import read_weights

LINES = 256  # that are read ahead and sorted by length
PLAIN = {"normalised": 1.0}
UNTUNED = {"normalised": 1.0, "agreement_bleu": 0.25, "agreement_chrf": 0.25}
NEEDED_PARTS = dict.fromkeys(features.COUNTED, COUNTS) | {name: critic.part for name, critic in CRITICS.items()}


class Searcher:
    """`search_weights` prune the beam, and `weights` rerank what it finds. `engine`'s glossary and corrections hold."""

    def __init__(
        self,
        engine: Engine,
        settings: Settings | None = None,
        weights: Mapping[str, float] = PLAIN,
        ensemble: Sequence[Engine] = (),
        search_weights: Mapping[str, float] | None = None,
    ) -> None:
        self.engine, self.settings, self._engines = engine, settings or Settings(), [engine, *ensemble]
        for member in ensemble:
            if _vocabulary(member) != _vocabulary(engine):
                names = f"{engine.model.pack.name} and {member.model.pack.name}"
                raise SimulError(f"an ensemble needs one pair and one vocabulary, and {names} differ")
        pack = engine.model.pack
        counts = pack_counts(pack)
        self._features = features.available(counts, engine.model.config.target_vocabulary) | critics(engine.model)
        self._weights = check_weights(weights, self._features, pack)
        gains = search_gains(engine, counts)
        if search_weights is not None:
            if self.settings.sample:
                raise SimulError("search weights prune a beam, and sampling has none")
            search_weights = check_weights(search_weights, [pruning.MODEL, *gains], pack)
        self._finder = Finder(self._engines, self.settings, pruning.Pruning(search_weights, gains))
        self._random = np.random.default_rng(self.settings.seed)

    def translate(self, lines: Iterable[str | Line]) -> Iterator[str]:
        """Each line's best translation, in order."""
        return (hypotheses[0].text for hypotheses in self._lists(lines, list(self._weights)))

    def nbest(self, lines: Iterable[str | Line]) -> Iterator[list[Hypothesis]]:
        """Each line's hypotheses from the best, with all features, weighted or not."""
        return self._lists(lines, list(self._features))

    def _lists(self, lines: Iterable[str | Line], names: list[str]) -> Iterator[list[Hypothesis]]:
        for batch in batched([lines] if isinstance(lines, str | Line) else lines, LINES, strict=False):
            tasks = [self._tasks(Line(line) if isinstance(line, str) else line) for line in batch]
            self._finder.find([task for own in tasks for task in own])
            for first, *others in tasks:
                hypotheses = self._ranked(first, names)
                for task in others:
                    hypotheses = self._joined(hypotheses, self._ranked(task, names))
                yield hypotheses

    def _tasks(self, line: Line) -> list[Task]:
        line.check()
        sentences = line.sentences(self.engine.model.pack.languages[0])
        return [Task(self._engines, words, line, self._random.spawn(1)[0]) for words in sentences]

    def _ranked(self, task: Task, names: list[str]) -> list[Hypothesis]:
        found, texts = task.found, [task.text(each.tokens) for each in task.found]
        if not self.settings.sample:  # other tokens may spell the same text
            found, texts = [found[texts.index(text)] for text in dict.fromkeys(texts)], list(dict.fromkeys(texts))
        rivals = features.Rivals(task.words, task.source, found, [task.masked(each.tokens) for each in found])
        columns = {name: self._features[name](rivals) for name in names}
        hypotheses = [
            Hypothesis(
                text,
                {name: (column[row],) for name, column in columns.items()},
                sum(weight * columns[name][row] for name, weight in self._weights.items()),
            )
            for row, text in enumerate(texts)
        ]
        return sorted(hypotheses, key=lambda hypothesis: -_total(hypothesis))

    def _joined(self, firsts: list[Hypothesis], seconds: list[Hypothesis]) -> list[Hypothesis]:
        """The best ways to follow one of the first with one of the second."""
        pairs = sorted(product(firsts, seconds), key=lambda pair: -sum(map(_total, pair)))
        return [
            Hypothesis(
                first.text + " " * needs_space(first.text[-2:], second.text) + second.text,
                {name: (values[0] + second.features[name][0],) for name, values in first.features.items()},
                _total(first) + _total(second),
            )
            for first, second in pairs[: self.settings.width]
        ]


def final_weights(pack: Pack) -> dict[str, float]:
    """The pack's own, or else untuned ones."""
    return load_weights(pack.parts[WEIGHTS]) if WEIGHTS in pack.parts else dict(UNTUNED)


def load_weights(path: str | Path) -> dict[str, float]:
    weights = {}
    for name, weight in read_weights(Path(path)).weights.items():
        if isinstance(weight, list):
            raise SimulError(f"{path}: the weight of {name!r} must be one number, not a list")
        weights[name] = weight
    return weights


def check_weights(weights: Mapping[str, float], names: Collection[str], pack: Pack) -> dict[str, float]:
    """Those that are not 0, so that no other feature is worked out."""
    for name, weight in weights.items():
        if weight and name not in names:
            lacking = (part := NEEDED_PARTS.get(name)) and part not in pack.parts
            why = f"{pack.name} has no {part}" if lacking else f"the features are {', '.join(names)}"
            raise SimulError(f"there is a weight for {name!r}, but {why}")
    return {name: weight for name, weight in weights.items() if weight}


def pack_counts(pack: Pack) -> Counts | None:
    return read_counts(pack.parts[COUNTS]) if COUNTS in pack.parts else None


def search_gains(engine: Engine, counts: Counts | None) -> dict[str, pruning.Gain]:
    return pruning.available(counts, engine.model.config.target_vocabulary, engine.model.config.end_token)


def _vocabulary(engine: Engine) -> object:
    model = engine.model
    ends = model.config.start_token, model.config.end_token
    return model.pack.manifest.pair, model.tokenizer.source_pieces, model.tokenizer.target_pieces, ends


def _total(hypothesis: Hypothesis) -> float:
    return hypothesis.total or 0.0
