"""The one Transformer: it is trained, run on a GPU and exported for the CPU.

It knows no streams. A `Layout` says which tokens to compute and what each may see, so the same forward
pass revises an encoder window, checks a draft and replays a whole read/write path for training.

A *table* holds one layer's keys or values as (rows, heads * head_width). Each stack returns the new
tokens' *entries*, one row of each table for each token, and its caller stores them.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from simul.model.config import Config
from simul.model.layout import MASKED, MAX_POSITION, REACH, Layout, from_start, pack

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": F.relu,
    "gelu": F.gelu,
    "gelu_new": partial(F.gelu, approximate="tanh"),
    "silu": F.silu,
    "swish": F.silu,
}


class Source(NamedTuple):
    """What the decoder attends to."""

    tables: Sequence[Tensor]  # keys, then values, of each decoder layer
    rows: Tensor  # (batch, source)
    mask: Tensor  # (batch, query or 1, source): 0 or MASKED


def by_head(vectors: Tensor, heads: int) -> Tensor:
    return vectors.unflatten(2, (heads, -1)).transpose(1, 2)  # (batch, heads, tokens, head_width)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, heads: int, layout: Layout) -> Tensor:
    """From padded (batch, tokens, heads * head_width) inputs to a packed output."""
    if torch.onnx.is_in_onnx_export():  # ONNX's operator finds each head in place, with no transposed copy
        options: dict[str, Any] = {"q_num_heads": heads, "kv_num_heads": heads, "scale": 1.0}
        mixed = torch.onnx.ops.symbolic(
            "Attention", (queries, keys, values, bias), options, dtype=queries.dtype, shape=queries.shape
        )
    else:
        queries, keys, values = (by_head(vectors, heads) for vectors in (queries, keys, values))
        if queries.is_cpu:  # the fused kernel is several times slower on rows this short, above all backwards
            mixed = (queries @ keys.mT + bias).softmax(-1) @ values
        else:
            mixed = F.scaled_dot_product_attention(queries, keys, values, bias, scale=1.0)
        mixed = mixed.transpose(1, 2).flatten(2)
    return F.embedding(layout.collect, mixed.reshape(-1, mixed.shape[2]))


def linear(config: Config, inputs: int, outputs: int) -> nn.Linear:
    return nn.Linear(inputs, outputs, bias=config.family == "marian")


def norm(config: Config) -> nn.Module:
    kind = nn.RMSNorm if config.family == "t5" else nn.LayerNorm
    return kind(config.width, eps=config.norm_epsilon)


class Sublayer(nn.Module):
    """A residual branch. T5 normalises its input, Marian the sum."""

    def __init__(self, config: Config, expanded: int, contracted: int) -> None:
        super().__init__()
        self.heads = config.heads
        self.norm_first = config.family == "t5"
        self.norm = norm(config)
        self.input = linear(config, config.width, expanded)
        self.output = linear(config, contracted, config.width)
        self.dropout = nn.Dropout(0.0)

    def enter(self, states: Tensor) -> Tensor:
        return self.input(self.norm(states) if self.norm_first else states)

    def leave(self, states: Tensor, branch: Tensor) -> Tensor:
        states = states + self.dropout(self.output(branch))
        return states if self.norm_first else self.norm(states)


class SelfAttention(Sublayer):
    def __init__(self, config: Config) -> None:
        super().__init__(config, 3 * config.attention_width, config.attention_width)

    def forward(
        self, states: Tensor, layout: Layout, bias: Tensor, tables: Sequence[Tensor]
    ) -> tuple[Tensor, list[Tensor]]:
        new = self.enter(states).chunk(3, dim=1)
        queries, keys, values = (F.embedding(layout.spread, vectors) for vectors in new)
        if tables:
            keys = torch.cat([F.embedding(layout.past, tables[0]), keys], 1)
            values = torch.cat([F.embedding(layout.past, tables[1]), values], 1)
        return self.leave(states, attend(queries, keys, values, bias, self.heads, layout)), list(new[1:])


class CrossAttention(Sublayer):
    def __init__(self, config: Config) -> None:
        super().__init__(config, config.attention_width, config.attention_width)

    def forward(
        self, states: Tensor, layout: Layout, mask: Tensor, rows: Tensor, tables: Sequence[Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        queries = F.embedding(layout.spread, self.enter(states))
        keys, values = (F.embedding(rows, table) for table in tables)
        return self.leave(states, attend(queries, keys, values, mask, self.heads, layout)), queries, keys


class FeedForward(Sublayer):
    def __init__(self, config: Config, hidden: int) -> None:
        super().__init__(config, 2 * hidden if config.gated else hidden, hidden)
        self.gated = config.gated
        self.activation = ACTIVATIONS[config.activation]

    def forward(self, states: Tensor) -> Tensor:
        hidden = self.enter(states)
        if self.gated:
            gate, hidden = hidden.chunk(2, dim=1)
            return self.leave(states, self.activation(gate) * hidden)
        return self.leave(states, self.activation(hidden))


def sinusoids(width: int) -> Tensor:
    rates = 10000 ** (-torch.arange(0, width, 2, dtype=torch.float64, device="cpu") / width)
    angles = torch.arange(MAX_POSITION, device="cpu").unsqueeze(1) * rates
    return torch.cat([angles.sin(), angles.cos()], 1).float()


def position_buckets(config: Config, causal: bool) -> Tensor:
    """T5's bucket for each offset: near ones are exact, and far ones widen logarithmically."""
    distances = torch.arange(-REACH, REACH + 1, device="cpu")
    count = config.position_buckets if causal else config.position_buckets // 2
    size = (-distances).clamp(min=0) if causal else distances.abs()
    exact = count // 2
    growth = (size.clamp(min=1) / exact).log() / math.log(config.position_reach / exact)
    far = (exact + (growth * (count - exact)).long()).clamp(max=count - 1)
    return torch.where(size < exact, size, far) + (0 if causal else count * (distances > 0))


class Stack(nn.Module):
    """What the encoder and the decoder have in common."""

    buckets: Tensor
    sinusoids: Tensor

    def __init__(self, config: Config, vocabulary: int, layers: int, hidden: int, causal: bool) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(vocabulary, config.width)
        self.attention = nn.ModuleList(SelfAttention(config) for _ in range(layers))
        self.feed_forward = nn.ModuleList(FeedForward(config, hidden) for _ in range(layers))
        self.norm = norm(config) if config.family == "t5" else nn.Identity()
        if config.family == "t5":
            self.position_bias = nn.Embedding(config.position_buckets, config.heads)
            self.register_buffer("buckets", position_buckets(config, causal), persistent=False)
        else:
            self.register_buffer("sinusoids", sinusoids(config.width), persistent=False)

    def embed(self, layout: Layout) -> tuple[Tensor, Tensor]:
        """The first states, and the attention bias as (batch, heads or 1, query, past + query)."""
        states = self.embedding(layout.tokens)
        if states.dtype == torch.float16:  # an int8 export keeps only its tables so
            states = states.float()
        if self.config.family == "t5":
            biases = self.position_bias(self.buckets)
        else:
            states = states * self.config.embedding_scale + F.embedding(layout.positions, self.sinusoids)
            biases = states.new_zeros(2 * REACH + 1, 1)
        biases = F.pad(biases, (0, 0, 0, 1), value=MASKED)
        return states, F.embedding(layout.offsets, biases).permute(0, 3, 1, 2).contiguous()


class Encoder(Stack):
    def __init__(self, config: Config) -> None:
        super().__init__(config, config.source_vocabulary, config.encoder_layers, config.encoder_hidden, False)
        # The decoder's cross-attention keys and values change only when the encoder runs.
        self.cross = nn.ModuleList(
            linear(config, config.width, 2 * config.attention_width) for _ in range(config.decoder_layers)
        )

    def forward(self, layout: Layout, tables: Sequence[Tensor] = ()) -> tuple[Tensor, list[Tensor]]:
        """The states, and the entries of the encoder's own tables followed by the decoder's `Source`."""
        states, bias = self.embed(layout)
        entries: list[Tensor] = []
        for layer, (attention, feed_forward) in enumerate(zip(self.attention, self.feed_forward, strict=True)):
            states, new = attention(states, layout, bias, tables[2 * layer : 2 * layer + 2])
            states = feed_forward(states)
            entries += new
        states = self.norm(states)
        return states, entries + [half for cross in self.cross for half in cross(states).chunk(2, dim=1)]


class Decoder(Stack):
    def __init__(self, config: Config) -> None:
        super().__init__(config, config.target_vocabulary, config.decoder_layers, config.decoder_hidden, True)
        self.cross = nn.ModuleList(CrossAttention(config) for _ in range(config.decoder_layers))
        self.aligned_layer = max(0, round(config.decoder_layers * 2 / 3) - 1)

    def forward(
        self, layout: Layout, source: Source, tables: Sequence[Tensor] = ()
    ) -> tuple[Tensor, list[Tensor], Tensor]:
        """The states, the entries, and one layer's attention to the source as (batch, query, source)."""
        states, bias = self.embed(layout)
        mask = source.mask.unsqueeze(1).to(states.dtype)
        mask = mask.expand(-1, -1, layout.spread.shape[1], -1)  # ONNX Runtime does not broadcast this axis
        entries: list[Tensor] = []
        for layer in range(self.config.decoder_layers):
            own = slice(2 * layer, 2 * layer + 2)
            states, new = self.attention[layer](states, layout, bias, tables[own])
            states, queries, keys = self.cross[layer](states, layout, mask, source.rows, source.tables[own])
            states = self.feed_forward[layer](states)
            entries += new
            if layer == self.aligned_layer:
                queries, keys = by_head(queries, self.config.heads), by_head(keys, self.config.heads)
                alignment = (queries @ keys.transpose(2, 3) + mask).softmax(-1).mean(1)
        return self.norm(states), entries, alignment


class Transformer(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.encoder = Encoder(config)
        self.decoder = Decoder(config)
        self.head = nn.Linear(config.width, config.target_vocabulary)

    def log_probabilities(self, states: Tensor, tokens: Tensor) -> Tensor:
        """(states, tokens): the head's choice among these tokens alone."""
        return F.linear(states, self.head.weight[tokens], self.head.bias[tokens]).log_softmax(1, torch.float32)

    def encode_source(self, layout: Layout, visible: Tensor) -> Source:
        """Encode with no cache. `visible` is what the decoder may see, as (batch, query or 1, source)."""
        entries = self.encoder(layout)[1][2 * self.config.encoder_layers :]
        return Source(entries, layout.spread, ~visible * MASKED)

    def encode_whole(self, sources: list[list[int]]) -> Source:
        device = self.head.weight.device
        visible = torch.as_tensor(pack([len(source) for source in sources])[1], device=device).unsqueeze(1)
        return self.encode_source(on_device(from_start(sources, causal=False), device), visible)

    def decode_given(self, source: Source, targets: list[list[int]]) -> Tensor:
        """The packed states from which each token of each target is predicted."""
        inputs = [[self.config.start_token, *target[:-1]] for target in targets]
        return self.decoder(on_device(from_start(inputs, causal=True), self.head.weight.device), source)[0]


def on_device(layout: Layout, device: torch.device | str) -> Layout:
    return Layout(*(torch.as_tensor(array, device=device) for array in layout))
