"""What passes between the decoder and a guide for each token."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

SURE = 0.95  # the confidence that a policy sees in a token that was put there


class Moment(NamedTuple):
    target: list[int]  # the tokens so far, after the start token
    complete: bool  # the sentence's last word has been heard
    in_word: bool  # the last token is not committed, so letters may still follow it
    state: np.ndarray
    source: list[int]
    attention: np.ndarray  # on each source token; 0 on the prompt
    best: int  # the model's choice
    probability: Callable[[int], float]  # the model's, of a token
    allows: Callable[[int], bool]


class Choice(NamedTuple):
    token: int
    confidence: float
    withheld: bool = False  # it may not be written before more is heard
