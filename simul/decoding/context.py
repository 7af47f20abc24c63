"""What all the sentences of one engine share."""

import threading
from collections.abc import Callable

import numpy as np

from simul.decoding.cache import Cache
from simul.decoding.guesser import Guesser
from simul.decoding.pieces import Kinds
from simul.model.loading import Model


class Context:
    def __init__(self, model: Model, guesser: Guesser | None) -> None:
        config, pieces = model.config, model.tokenizer.target_pieces
        self.model, self.guesser = model, guesser
        self.kinds = Kinds(pieces, config.end_token)
        # Whether the model translates a term so by itself. The engine, which can run it, sets this.
        self.knows: Callable[[str, str], bool] = lambda source, target: False
        self.lock = threading.Lock()  # held while the caches are written, or may grow
        self.source_cache = Cache(model.runtime, config, 2 * (config.encoder_layers + config.decoder_layers))
        self.target_cache = Cache(model.runtime, config, 2 * config.decoder_layers)
        # The decoder's columns are these tokens, followed by each sentence's extra ones.
        self.frequent = model.shortlist.frequent if model.shortlist else np.arange(len(pieces))
        self.end_column = self.column(config.end_token, self.frequent)
        # A token that is never chosen, to pad with.
        self.filler = next(token for token, piece in enumerate(pieces) if not piece and token != config.end_token)

    def token(self, column: int, extra: np.ndarray) -> int:
        frequent = self.frequent
        return frequent.item(column) if column < len(frequent) else extra.item(column - len(frequent))

    def probability(self, probabilities: np.ndarray, extra: np.ndarray, token: int) -> float:
        """0 for a token that the shortlist leaves out."""
        try:
            return probabilities.item(self.column(token, extra))
        except ValueError:
            return 0.0

    def column(self, token: int, extra: np.ndarray) -> int:
        column = int(self.frequent.searchsorted(token))
        if column < len(self.frequent) and self.frequent[column] == token:
            return column
        return len(self.frequent) + extra.tolist().index(token)
