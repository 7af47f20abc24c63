"""Between named features and the columns of a matrix."""

from collections import Counter
from itertools import chain

import numpy as np

from simul.tuning.nbest import Lists

type Named = dict[str, float | list[float]]


class Columns:
    """The features of some lists, as a sparse matrix with a row for each hypothesis."""

    def __init__(self, lists: Lists) -> None:
        rows = [hypothesis.features for hypothesis in chain.from_iterable(lists)]
        counts = Counter(chain.from_iterable(rows))
        self.sparse = {name for name, count in counts.items() if count < len(rows)}
        self.spans: dict[str, range] = {}
        width = 0
        for name, values in {name: values for row in rows for name, values in row.items()}.items():
            self.spans[name] = range(width, width := width + len(values))
        self.shape = len(rows), width
        columns = np.fromiter(chain.from_iterable(map(self.spans.__getitem__, chain.from_iterable(rows))), int)
        cells = np.fromiter(chain.from_iterable(values for row in rows for values in row.values()), float)
        owners = np.repeat(np.arange(len(rows)), [sum(map(len, row.values())) for row in rows])
        order = np.argsort(owners * width + columns, kind="stable")  # a sum must not depend on the order of labels
        self._rows, self._columns, self._values = owners[order], columns[order], cells[order]

    def scores(self, vector: np.ndarray) -> np.ndarray:
        return np.bincount(self._rows, self._values * vector[self._columns], self.shape[0])

    def dense(self) -> np.ndarray:
        matrix = np.zeros(self.shape)
        matrix[self._rows, self._columns] = self._values
        return matrix

    def named(self, vector: np.ndarray) -> Named:
        return {name: vector[span if len(span) > 1 else span[0]].tolist() for name, span in self.spans.items()}

    def vector(self, named: Named) -> np.ndarray:
        vector = np.zeros(self.shape[1])
        for name in named.keys() & self.spans.keys():
            vector[self.spans[name]] = named[name]
        return vector
