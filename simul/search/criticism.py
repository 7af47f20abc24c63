"""Scoring hypotheses with a pack's critics."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, batched

import numpy as np

from simul.decoding import passes
from simul.decoding.context import Context
from simul.decoding.copying import Copies
from simul.decoding.memorising import spelled
from simul.decoding.sentence import Sentence
from simul.model.critics import CRITICS, critic_pack
from simul.model.loading import Model, load_model
from simul.search.expansion import TINY
from simul.search.features import Feature, Rivals

BATCH = 8  # hypotheses: each of their tokens has a row as long as the vocabulary


def critics(model: Model) -> dict[str, Feature]:
    return {name: Criticism(model, name) for name, critic in CRITICS.items() if critic.part in model.pack.parts}


class Criticism:
    """The mean log probability of what a critic predicts. Its model is loaded when it is first asked."""

    def __init__(self, translator: Model, name: str) -> None:
        self._translator, self._name = translator, name

    @cached_property
    def _context(self) -> Context:
        model = self._translator
        return Context(load_model(critic_pack(model.pack, self._name), model.precision, model.device), None)

    def __call__(self, rivals: Rivals) -> list[float]:
        if not any(rivals.texts):
            return [0.0] * len(rivals.texts)
        copies = Copies()
        source = " ".join(copies.hear(word, self._translator.tokenizer) for word in rivals.words)
        pairs = [CRITICS[self._name].turn(source, text) for text in rivals.texts]
        return [score for batch in batched(pairs, BATCH, strict=False) for score in self._scores(batch)]

    def _scores(self, pairs: tuple[tuple[str, str], ...]) -> Iterator[float]:
        context = self._context
        heard = {text: Sentence(context, window=0) for text, _ in pairs}
        for text, sentence in heard.items():
            sentence.hear(text.split(), complete=True)
        end = context.model.config.end_token
        targets = [[*spelled(text.split(), context.model.tokenizer, {}), end] for _, text in pairs]
        decoded = passes.run_given(context, [heard[text] for text, _ in pairs], targets)
        for tokens, last in zip(targets, accumulate(map(len, targets)), strict=True):
            chosen = decoded.probabilities[np.arange(last - len(tokens), last), tokens]
            yield float(np.log(chosen.clip(TINY)).mean())
