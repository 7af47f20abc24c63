"""What each tuner and feature adds to n-best lists from `simul translate --to nbest`.

python -m benchmarks.reranking DEV.nbest DEV.de TEST.nbest TEST.de
"""

from argparse import ArgumentParser
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from sacrebleu import corpus_bleu

from benchmarks.report import Row, Table
from simul.files import read_lines
from simul.search.features import COUNTED
from simul.tuning.metrics import Bleu
from simul.tuning.nbest import Hypothesis, Lists, read_nbest
from simul.tuning.reranking import rerank, tune_weights
from simul.tuning.settings import Settings

METHODS = ("mert", "powell", "pro", "mira", "lp-mert")
SEARCH = ("model", "normalised")
ADDITIONS = {
    "length": ["length"],
    "untranslated": ["untranslated"],
    "agreement": ["agreement_bleu", "agreement_chrf"],
    "lm": ["lm"],
    "lexical": ["lexical", "lexical_reverse"],
    "reconstruction": ["reconstruction"],
    "right_to_left": ["right_to_left"],
}


class Text(NamedTuple):
    lists: Lists
    references: list[str]

    def only(self, names: Collection[str]) -> Text:
        lists = [[h._replace(features={name: h.features[name] for name in names}) for h in own] for own in self.lists]
        return Text(lists, self.references)

    def part(self, lines: slice) -> Text:
        return Text(self.lists[lines], self.references[lines])

    def bleu(self, chosen: list[Hypothesis]) -> float:
        return corpus_bleu([hypothesis.text for hypothesis in chosen], [self.references]).score


def reranked(tuning: Text, text: Text, method: str) -> list[Hypothesis]:
    references = [[line] for line in tuning.references]
    return rerank(text.lists, tune_weights(tuning.lists, references, Bleu(), Settings(method)))


def compare(dev: Text, test: Text) -> Iterator[Row]:
    """Each half of dev is scored with the weights of the other, so that features can be chosen without the test."""
    yield {"features": "the beam's own order", "dev": dev.bleu(rerank(dev.lists)), "pro": test.bleu(rerank(test.lists))}
    present = list(dev.lists[0][0].features)
    sets = {f"+ {title}": [*SEARCH, *names] for title, names in ADDITIONS.items() if names[0] in present}
    sets |= {"all that need no counts": [name for name in present if name not in COUNTED], "all": present}
    for title, names in sets.items():
        own, middle = dev.only(names), len(dev.lists) // 2
        first, second = own.part(slice(middle)), own.part(slice(middle, None))
        crossed = dev.bleu(reranked(second, first, "pro") + reranked(first, second, "pro"))
        scores = {method: test.bleu(reranked(own, test.only(names), method)) for method in METHODS}
        yield {"features": title, "dev": crossed, **scores}


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs=4)
    files = parser.parse_args().files
    texts = [Text(read_nbest(lists), read_lines(reference)) for lists, reference in (files[:2], files[2:])]
    print(Table("BLEU after reranking", list(compare(*texts))))
