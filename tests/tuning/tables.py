import numpy as np

from simul.tuning.metrics import Bleu
from simul.tuning.table import Table


def bleu_table(features, sizes, quality, lengths=20):
    """Hypotheses with that share of their words right, against references of 20 words."""
    lengths = np.broadcast_to(lengths, len(quality))
    ngrams = lengths[:, None] - np.arange(4)
    matches = np.round(ngrams * quality[:, None] ** np.arange(1, 5))
    statistics = np.column_stack([lengths, np.full(len(quality), 20), matches, ngrams])
    return Table(features, statistics, np.asarray(sizes), Bleu().score)


def random_table(rng, lists, most, features, whole=False):
    """Whole-number features make repeats, parallel lines and shared corners."""
    sizes = rng.integers(1, most + 1, lists)
    rows = sizes.sum()
    values = rng.integers(-2, 3, (rows, features)).astype(float) if whole else rng.normal(size=(rows, features))
    return bleu_table(values, sizes, rng.uniform(0.2, 1, rows), rng.integers(12, 26, rows))


def score(table, weights):
    return table.score([span.start + np.argmax((table.features[span] * weights).sum(axis=1)) for span in table.spans])
