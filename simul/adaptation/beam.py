"""The beam search, on a Transformer that stays on its device and in its precision."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from simul.model.layout import MASKED, Layout, offsets
from simul.model.transformer import Transformer
from simul.search.beam import Beam, Options, search


def length_limit(source_tokens: int) -> int:
    return 2 * source_tokens + 4


@torch.no_grad()
def beam_search(
    transformer: Transformer, sources: list[list[int]], width: int, writable: Tensor
) -> list[list[list[int]]]:
    """Each source's finished hypotheses, without their end token, by mean log probability from the best."""
    config, device = transformer.config, transformer.head.weight.device
    source = transformer.encode_whole(sources)
    limit = length_limit(max(map(len, sources)))
    store = source.tables[0].new_zeros(2 * config.decoder_layers, limit * width * len(sources), config.attention_width)
    tables = list(store)
    head_weight, head_bias = transformer.head.weight.float(), transformer.head.bias.float() + ~writable * MASKED
    rows, used = torch.zeros((len(sources), 0), dtype=torch.long, device=device), 0

    def expand(beam: Beam) -> Options:
        nonlocal rows, used
        owners, parents, tokens = (
            torch.as_tensor(array, device=device) for array in (beam.owners, beam.parents, beam.tokens[:, -1].copy())
        )
        seen, rows = source._replace(rows=source.rows[owners], mask=source.mask[owners]), rows[parents]
        states, entries, _ = transformer.decoder(_next_token(tokens, rows), seen, tables)
        store[:, used : used + len(owners)] = torch.stack(entries)
        rows = torch.cat([rows, torch.arange(used, used + len(owners), device=device).unsqueeze(1)], 1)
        used += len(owners)
        best = F.linear(states.float(), head_weight, head_bias).log_softmax(1).topk(width + 1)
        gains, choices = (tensor.flatten().numpy(force=True) for tensor in best)
        kept = np.flatnonzero((choices == config.end_token) | (beam.tokens.shape[1] < limit))
        return Options(kept // (width + 1), choices[kept], gains[kept, None], np.zeros_like(kept))

    results = search(expand, np.zeros(len(sources), int), width, config.start_token, config.end_token)
    return [[found.tokens for found in result] for result in results]


def _next_token(tokens: Tensor, past: Tensor) -> Layout:
    """One new token for each hypothesis; all have the same length, so they share their offsets."""
    numbers = torch.arange(len(tokens), device=tokens.device)
    keys = torch.arange(past.shape[1] + 1, device=tokens.device).unsqueeze(0)
    return Layout(
        tokens,
        torch.full_like(tokens, past.shape[1]),
        numbers.unsqueeze(1),
        numbers,
        past,
        offsets(keys[:, -1:], keys, True),
    )
