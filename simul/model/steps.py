"""The two calls that the engine makes, as modules that take and give plain tensors."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from simul.model.config import Config
from simul.model.layout import MASKED, Layout
from simul.model.shortlist import Shortlist
from simul.model.tokenizer import Tokenizer
from simul.model.transformer import Source, Transformer


def writable_tokens(tokenizer: Tokenizer, config: Config) -> Tensor:
    return torch.tensor(
        [bool(piece) or token == config.end_token for token, piece in enumerate(tokenizer.target_pieces)]
    )


class EncoderStep(nn.Module):
    def __init__(self, transformer: Transformer) -> None:
        super().__init__()
        self.encoder = transformer.encoder

    def forward(self, layout: Sequence[Tensor], tables: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        states, entries = self.encoder(Layout(*layout), tables)
        return torch.cat(entries), states


class DecoderStep(nn.Module):
    """Gives probabilities over the shortlist's frequent tokens followed by each run's `extra` ones.

    With no shortlist they are over the whole vocabulary, and `extra` is not used.
    """

    extra_weight: Tensor
    extra_bias: Tensor

    def __init__(self, transformer: Transformer, tokenizer: Tokenizer, shortlist: Shortlist | None) -> None:
        super().__init__()
        self.decoder = transformer.decoder
        weight = transformer.head.weight.detach()
        writable = writable_tokens(tokenizer, transformer.config).to(weight.device)
        bias = transformer.head.bias.detach().masked_fill(~writable, MASKED)
        self.shortlisted = shortlist is not None
        if shortlist is not None:
            self.register_buffer("extra_weight", weight)
            self.register_buffer("extra_bias", bias.unsqueeze(1))
            frequent = torch.tensor(shortlist.frequent).long()
            weight, bias = weight[frequent], bias[frequent]
        head = nn.Linear(weight.shape[1], len(weight), device="meta")
        head.load_state_dict({"weight": weight, "bias": bias}, assign=True)
        self.head: nn.Module = head.requires_grad_(False)

    def forward(
        self, layout: Sequence[Tensor], source: Sequence[Tensor], tables: Sequence[Tensor]
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        batch = Layout(*layout)
        rows, mask, extra = source
        own = len(tables) // 2
        states, entries, alignment = self.decoder(batch, Source(tables[own:], rows, mask), tables[:own])
        logits = self.head(states)
        if self.shortlisted:
            weights = F.embedding(extra, self.extra_weight).to(states.dtype)
            scores = F.embedding(batch.spread, states) @ weights.transpose(1, 2)
            scores = scores + F.embedding(extra, self.extra_bias).transpose(1, 2)
            logits = torch.cat([logits, F.embedding(batch.collect, scores.flatten(0, 1))], 1)
        return torch.cat(entries), states, logits.softmax(1), alignment
