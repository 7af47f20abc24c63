"""Which token may come next: what keeps committed words whole, and the output free of loops and gaps."""

from collections import Counter
from itertools import pairwise

from simul.decoding.pieces import BLANK, BOUNDARY, END, PUNCTUATION, UNWRITABLE
from simul.decoding.sentence import Sentence

MAX_WORD_TOKENS = 32


def allows(sentence: Sentence, token: int, kind: int) -> bool:
    steps = sentence.steps
    if kind & UNWRITABLE or not (steps or sentence.may_open_with(kind)):
        return False
    if steps and steps[-1].kind & BLANK:
        return not kind & BOUNDARY
    if sentence.complete and len(sentence.target) > sentence.length_limit:
        return bool(kind & END)
    if sentence.steering and not kind & END and not sentence.steering.placing.allows(sentence.target[1:], token):
        return False
    if kind & END:
        return not sentence.complete or covers_source(sentence, sentence.target)
    if not kind & BOUNDARY and not _word_can_grow(sentence, kind):
        return False
    return not loops(sentence, sentence.target, token)


def covers_source(sentence: Sentence, target: list[int]) -> bool:
    return len(target) - 1 >= max(1, sentence.source_length / 2 - 3)


def _word_can_grow(sentence: Sentence, kind: int) -> bool:
    for length, step in enumerate(reversed(sentence.steps), 1):
        if length >= MAX_WORD_TOKENS:
            return False
        if step.kind & BOUNDARY:
            return True
    # The word is already committed, if there is one: punctuation may attach, and letters may not.
    return bool(kind & PUNCTUATION) or sentence.committed == 1


def loops(sentence: Sentence, target: list[int], token: int) -> bool:
    """Whether three tokens would recur more often than the source's own repetitions explain."""
    if target.count(token) < 2:
        return False
    seen = list(zip(target, target[1:], target[2:], strict=False)).count((target[-2], target[-1], token))
    return seen >= 2 and seen > max(Counter(pairwise(sentence.source)).values(), default=0)
