"""A Marian checkpoint of OPUS-MT's size with random weights, which needs no OPUS-MT download.

Random weights never end a sentence, and each side would cut their output at a limit of its own. So one
attention layer is wired to copy the source, its end included, and both sides decode the same tokens.
"""

import json
import shutil
import warnings
from pathlib import Path

import torch
from sentencepiece import SentencePieceProcessor
from torch.nn.functional import normalize
from transformers import MarianConfig, MarianMTModel, MarianTokenizer

from benchmarks.peer import DEFAULT_MODEL, END, MAX_PIECES, T5_TOKENIZER, TOKENIZER_FILES
from simul.model.hub import fetch
from simul.model.pack import Base

VOCABULARY = 58_101
WIDTH, HEADS, LAYERS, FEED_FORWARD = 512, 8, 6, 2048
NOISE = 0.005  # so small that positions and tokens pass through the other layers
SHARPNESS = 3.0  # of the attention to the source token at the decoder's own position
GAIN = 10.0  # of that token over the one just written


def write_copying_marian(folder: Path) -> None:
    _write_tokenizer(folder)
    config = MarianConfig(
        vocab_size=VOCABULARY,
        d_model=WIDTH,
        encoder_layers=LAYERS,
        decoder_layers=LAYERS,
        encoder_attention_heads=HEADS,
        decoder_attention_heads=HEADS,
        encoder_ffn_dim=FEED_FORWARD,
        decoder_ffn_dim=FEED_FORWARD,
        max_position_embeddings=MAX_PIECES,
        activation_function="swish",
        scale_embedding=True,
        init_std=NOISE,
        pad_token_id=VOCABULARY - 1,
        decoder_start_token_id=VOCABULARY - 1,
    )
    torch.manual_seed(0)
    model = MarianMTModel(config)
    _wire_to_copy(model)
    model.save_pretrained(folder)


@torch.no_grad()
def _wire_to_copy(model: MarianMTModel) -> None:
    # The quickest sines and cosines of the position fill one head. Tokens keep out of those dimensions.
    is_position = torch.arange(WIDTH) % (WIDTH // 2) < WIDTH // HEADS // 2
    # And out of the slowest sine's: it is about 0, and so shows what the layer norms have subtracted.
    is_zero = torch.arange(WIDTH) == WIDTH // 2 - 1
    is_token = ~(is_position | is_zero)
    embeddings = model.get_input_embeddings().weight
    embeddings[:-1] = normalize(torch.randn(VOCABULARY - 1, WIDTH) * is_token)
    attention, identity = model.model.decoder.layers[-1].encoder_attn, torch.eye(WIDTH)
    for projection in attention.q_proj, attention.k_proj:
        projection.weight += SHARPNESS * (identity[is_position] - identity[is_zero]).repeat(HEADS, 1)
    attention.v_proj.weight += identity * is_token
    attention.out_proj.weight += GAIN * identity


def _write_tokenizer(folder: Path) -> None:
    """T5's pieces, which split words about as finely as OPUS-MT's, and unused ones up to its size."""
    pieces_file = str(fetch(Base(DEFAULT_MODEL)) / T5_TOKENIZER)
    files = [shutil.copyfile(pieces_file, str(folder / name)) for name in TOKENIZER_FILES["marian"]]
    splitter = SentencePieceProcessor(pieces_file)
    pieces = [END, "<unk>", *map(splitter.id_to_piece, range(3, len(splitter)))]
    pieces += [*(f"▁unused{number}" for number in range(len(pieces), VOCABULARY - 1)), "<pad>"]
    (folder / "vocab.json").write_text(json.dumps({piece: token for token, piece in enumerate(pieces)}))
    with warnings.catch_warnings(action="ignore"):  # it recommends sacremoses
        MarianTokenizer(*files, str(folder / "vocab.json")).save_pretrained(folder)
