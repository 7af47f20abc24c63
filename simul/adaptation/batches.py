"""Training batches: sentences, each with its own noise and read/write path, at one window."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, compress
from random import Random
from typing import NamedTuple

import numpy as np
from torch.utils.data import Dataset

from simul.adaptation.noise import as_recognised
from simul.adaptation.paths import Path, Replay, lay_out
from simul.decoding.copying import STAND_IN
from simul.model.tokenizer import SPACE, Tokenizer

OTHER_WINDOWS = {0: 0.5, 1: 0.3, 2: 0.1, 4: 0.1}  # the narrower, the more there is to learn
WHOLE = 0.25  # the share of paths that write nothing before the end
HURRIED = 0.2  # the share that read several words at once, as under overload
NOISY = 0.25
JOINED = 0.06  # two sentences in one segment
MASKED_NAME = 0.1


class Example(NamedTuple):
    source: str  # with stand-ins for what the vocabulary cannot spell
    target: str


class Batch(NamedTuple):
    paths: Replay
    clean_sources: list[str]  # for a teacher, which hears no noise
    vocabulary: np.ndarray  # the tokens to choose among, in order


def window_shares(own: int, others: float) -> dict[int, float]:
    shares = {window: others * share for window, share in OTHER_WINDOWS.items()}
    return shares | {own: shares.get(own, 0.0) + 1 - others}


def source_words(text: str, tokenizer: Tokenizer, end_token: int) -> list[list[int]]:
    words = [tokenizer.encode_word(word) for word in text.split()]
    words[0] = tokenizer.prompt + words[0]
    words[-1] = [*words[-1], end_token]
    return words


def lagging_path(
    example: Example,
    tokenizer: Tokenizer,
    end_token: int,
    window: int,
    reads: list[int],
    delays: Sequence[float],
) -> Path:
    """The path that writes each target word at the first READ that reaches its delay."""
    target = tokenizer.encode_target(example.target)
    opens_word = [tokenizer.target_pieces[token].startswith(SPACE) for token in target]
    last = len(reads) - 1
    after = [min(last, bisect_left(reads, delays[min(number, len(delays)) - 1])) for number in accumulate(opens_word)]
    words = source_words(example.source, tokenizer, end_token)
    return Path(words, [*target, end_token], window, reads, [*after, last], list(compress(after, opens_word)))


class Batches(Dataset[Batch]):
    """Batch n depends on the seed and n alone, so a run can resume anywhere.

    The model chooses among the `frequent` tokens and the batch's own, as it does with a shortlist.
    Unless it is `live`, it reads each sentence whole.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        tokenizer: Tokenizer,
        end_token: int,
        frequent: np.ndarray,
        language: str,
        windows: dict[int, float],
        words: int,
        seed: int,
        live: bool = True,
    ) -> None:
        self._windows, self._live = windows, live
        self._examples = sorted(examples, key=lambda example: example.source.count(" "))
        self._words_up_to = list(accumulate(example.source.count(" ") + 1 for example in self._examples))
        self._tokenizer, self._end_token, self._language = tokenizer, end_token, language
        self._frequent, self._words, self._seed = frequent, words, seed

    def __getitem__(self, number: int) -> Batch:
        random = Random(f"{self._seed} {number}")
        # Sentences of about one length, so that attention pads little.
        middle = bisect_left(self._words_up_to, random.random() * self._words_up_to[-1])
        reach = max(50, len(self._examples) // 25)
        near = self._examples[max(0, middle - reach) : middle + reach]
        shorter = self._examples[: max(1, middle // 2)] if random.random() < 4 * JOINED else []
        examples: list[Example] = []
        words = 0
        while words < self._words:
            example = random.choice(near)
            if shorter and random.random() < 0.25:
                example = _joined(example, random.choice(shorter), random)
            examples.append(_with_masked_name(example, random) if random.random() < MASKED_NAME else example)
            words += example.source.count(" ") + 1
        [window] = random.choices(list(self._windows), list(self._windows.values()))  # a wider one would pad the rest
        paths = [self._path(example, window, random) for example in examples]
        vocabulary = np.union1d(self._frequent, [token for path in paths for token in path.target])
        return Batch(lay_out(paths), [example.source for example in examples], vocabulary)

    def _path(self, example: Example, window: int, random: Random) -> Path:
        if self._live and random.random() < NOISY:
            example = example._replace(source=as_recognised(example.source, self._language, random))
        heard, written = len(example.source.split()), len(example.target.split())
        if not self._live:
            return lagging_path(example, self._tokenizer, self._end_token, window, [heard], [heard])
        chance_to_skip = random.choice([0.5, 1.0]) if random.random() < HURRIED else 0.0
        reads = [count for count in range(1, heard) if random.random() >= chance_to_skip] + [heard]
        lag = heard if random.random() < WHOLE else random.triangular(0, 8, 2)
        jitter = random.choice([0.0, 0.7, 1.4])
        delays = accumulate((lag + word * heard / written + random.gauss(0, jitter) for word in range(written)), max)
        return lagging_path(example, self._tokenizer, self._end_token, window, reads, list(delays))


def _joined(first: Example, second: Example, random: Random) -> Example:
    return Example(*map(" ".join, zip(*random.sample([first, second], 2), strict=True)))


def _with_masked_name(example: Example, random: Random) -> Example:
    """Swap a name for a stand-in on both sides, so that the model goes on copying stand-ins."""
    target_words = example.target.split()
    names = [word for word in example.source.split()[1:] if word.istitle() and word.isalpha() and word in target_words]
    if not names or STAND_IN.search(example.source):
        return example
    name, stand_in = random.choice(names), f"X{random.choice([1, 1, 2, 3])}"
    return Example(*(" ".join(stand_in if word == name else word for word in text.split()) for text in example))
