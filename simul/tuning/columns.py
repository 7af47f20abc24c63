"""Between named features and the columns of a matrix."""

from collections import Counter
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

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
        columns = [column for row in rows for name in row for column in self.spans[name]]
        cells = [value for row in rows for values in row.values() for value in values]
        starts = np.cumsum([0, *(sum(map(len, row.values())) for row in rows)])
        self.matrix = csr_array((cells, columns, starts), shape=(len(rows), width), dtype=float)
        self.matrix.sort_indices()  # so that a sum does not depend on the order of a line's labels

    def named(self, vector: np.ndarray) -> Named:
        return {name: vector[span if len(span) > 1 else span[0]].tolist() for name, span in self.spans.items()}

    def vector(self, named: Named) -> np.ndarray:
        vector = np.zeros(self.matrix.shape[1])
        for name in named.keys() & self.spans.keys():
            vector[self.spans[name]] = named[name]
        return vector
