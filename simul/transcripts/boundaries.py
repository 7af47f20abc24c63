"""A small recurrent network that says where unpunctuated speech would have its marks."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors import safe_open

FOLDER = Path(__file__).parents[1] / "packs" / "boundaries"
NONE, COMMA, STOP, QUESTION = range(4)
MARKS, DELAYS = 4, 3  # it judges the place after the latest word, and the two places before that
UNKNOWN, NUMBER, ING, ED, LY, PLURAL = range(6)  # the first rows stand for words outside the vocabulary
ENDINGS = {"ing": ING, "ed": ED, "ly": LY, "s": PLURAL}


def row(word: str, rows: dict[str, int]) -> int:
    if (known := rows.get(word := word.lower())) is not None:
        return known
    if word[0].isdigit():
        return NUMBER
    return next((kind for ending, kind in ENDINGS.items() if word.endswith(ending)), UNKNOWN)


def rows_of(spellings: list[str]) -> dict[str, int]:
    return {spelling.lower(): number for number, spelling in enumerate(spellings, PLURAL + 1)}


class Boundaries:
    """One GRU layer, with PyTorch's names for its weights. `recipes/boundaries.py` trains it."""

    def __init__(self, path: Path) -> None:
        with safe_open(path, "numpy") as file:
            self._weights = {name: tensor.astype(np.float32) for name, tensor in file.get_tensors().items()}
            spellings = file.metadata()["words"].split()
        self._rows = rows_of(spellings)
        self._spellings = {spelling.lower(): spelling for spelling in spellings}
        self.start = [0.0] * self._weights["gru.weight_hh_l0"].shape[1]

    def usual_case(self, word: str) -> str:
        return self._spellings.get(word, word)

    def step(self, state: list[float], word: str) -> tuple[list[float], list[list[float]]]:
        """The next state, and the probability of each mark 0, 1 and 2 words back."""
        weights, before = self._weights, np.array(state, np.float32)
        embedded = weights["embedding.weight"][row(word, self._rows)]
        heard = (weights["gru.weight_ih_l0"] @ embedded + weights["gru.bias_ih_l0"]).reshape(3, -1)
        recalled = (weights["gru.weight_hh_l0"] @ before + weights["gru.bias_hh_l0"]).reshape(3, -1)
        reset, keep = (1 + np.tanh((heard[:2] + recalled[:2]) / 2)) / 2
        after = (1 - keep) * np.tanh(heard[2] + reset * recalled[2]) + keep * before
        odds = np.exp(weights["head.weight"] @ after + weights["head.bias"]).reshape(DELAYS, MARKS)
        return after.tolist(), (odds / odds.sum(1, keepdims=True)).tolist()


@cache
def load_boundaries(language: str) -> Boundaries | None:
    path = FOLDER / f"{language}.safetensors"
    return Boundaries(path) if path.exists() else None
