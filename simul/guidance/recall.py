"""Consulting tables while a sentence is translated.

While the words heard are the start of a corrected sentence, its correction is followed. Otherwise the tokens that were
written in the nearest stored states are mixed with the model's choice (Khandelwal et al. 2021).
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from simul.guidance.choice import SURE, Choice, Moment
from simul.guidance.table import Memory, Table, gist

RECOGNISED = 6  # words, after which a sentence is taken to be the stored one
RIVALS = 8  # with more stored sentences that begin alike, it is too early to tell
ANCHORS = 2
SHARPNESS = 0.08  # of cosine: a neighbour that is this much farther has 1/e of the say
UNRELATED = 0.5  # the cosine at which a table has no say; it has its whole weight at 1


class Recall:
    """One sentence's use of the tables, of which later ones take precedence."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = tables
        self._source, self._words = "", 0
        self.matches: Sequence[Memory] = ()

    def __bool__(self) -> bool:
        return bool(self._tables)

    def hear(self, words: Sequence[str], complete: bool) -> None:
        self._source += gist(words)
        self._words = self._source.count(" ")
        found = {m.source: m for table in self._tables for m in table.beginning_with(self._source, RIVALS + 1)}
        self.matches = [m for m in found.values() if self._source and (not complete or m.source == self._source)]

    def follow(self, moment: Moment, choice: Choice) -> Choice | None:
        """The next token of the correction, withheld where it is too early to rely on it."""
        place = len(moment.target)
        going = [m for m in self.matches if len(m.tokens) > place and m.tokens[:place].tolist() == moment.target]
        if not going:
            return None
        token = going[0].tokens.item(place)
        if moment.complete:
            return Choice(token, 1.0)
        if len(self.matches) > RIVALS or any(m.tokens[place] != token for m in going):
            return choice._replace(withheld=True)
        if place == len(going[0].tokens) - 1:  # only the speaker can end the sentence
            return choice._replace(withheld=True)
        if self._words >= max(RECOGNISED, going[0].needs[place]):
            return Choice(token, SURE)
        return choice if token == choice.token else Choice(token, choice.confidence, withheld=True)

    def mix(self, moment: Moment, choice: Choice) -> Choice:
        votes = [(table.weight, vote) for table in self._tables if (vote := poll(table, moment))]
        if not votes:
            return choice
        token, confidence = mixed(votes, choice.token, moment)
        return Choice(token, confidence) if token != choice.token and moment.allows(token) else choice


type Vote = tuple[float, dict[int, float]]  # how near the nearest neighbour is, from 0 to 1, and each token's share


def poll(table: Table, moment: Moment) -> Vote | None:
    anchors = {moment.source[place] for place in np.argsort(moment.attention)[-ANCHORS:]}
    if (found := table.neighbours(moment.state, anchors)) is None:
        return None
    tokens, cosines = found
    if (nearest := float(cosines.max())) <= UNRELATED:
        return None
    near = np.flatnonzero(cosines > nearest - 3 * SHARPNESS)
    says = np.exp((cosines[near] - nearest) / SHARPNESS)
    shares = defaultdict[int, float](float)
    for token, share in zip(tokens[near].tolist(), (says / says.sum()).tolist(), strict=True):
        shares[token] += share
    return min(1.0, (nearest - UNRELATED) / (1 - UNRELATED)), shares


def mixed(votes: Sequence[tuple[float, Vote]], chosen: int, moment: Moment) -> tuple[int, float]:
    """The likeliest token when each table in turn takes its share from what came before."""
    tokens = {chosen}.union(*(shares for _, (_, shares) in votes))
    scores = {token: moment.probability(token) for token in tokens}
    for weight, (nearness, shares) in votes:
        for token, score in scores.items():
            scores[token] += weight * nearness * (shares.get(token, 0.0) - score)
    return max(scores.items(), key=lambda item: item[1])
