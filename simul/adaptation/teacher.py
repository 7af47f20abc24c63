"""The model that is distilled from, and its cached translations."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from itertools import chain

import torch
from torch import Tensor
from tqdm import tqdm

from simul.adaptation.batches import source_words
from simul.adaptation.beam import beam_search, length_limit
from simul.model.cache import cached
from simul.model.loading import load_tokenizer, load_weights, weights_identity
from simul.model.pack import Pack
from simul.model.steps import writable_tokens
from simul.model.transformer import Transformer

BEAM = 4
CACHE_ROWS = {"cpu": 40_000, "gpu": 250_000}  # decoder positions that one batch may keep


def for_training(transformer: Transformer, device: torch.device) -> Transformer:
    """In bfloat16 where the hardware has it; elsewhere that is hundreds of times slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return transformer.to(device, torch.bfloat16 if native else torch.float32)


class Teacher:
    def __init__(self, pack: Pack, device: torch.device) -> None:
        self.pack, self.device = pack, device
        self.config, self.tokenizer = load_tokenizer(pack)

    @cached_property
    def transformer(self) -> Transformer:
        return for_training(load_weights(self.pack), self.device)

    def translate(self, sources: Sequence[str]) -> list[list[str]]:
        """Each source's beam, best first. Every batch is kept at once, so an interrupted run loses little."""
        folder = cached("teacher", (weights_identity(self.pack), self.tokenizer.prompt, BEAM), lambda folder: None)
        with closing(sqlite3.connect(folder / "beams.sqlite", timeout=60)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS beams (source TEXT PRIMARY KEY, hypotheses TEXT)")
            known = dict(database.execute("SELECT source, hypotheses FROM beams"))
            missing = {source: self._encode(source) for source in sources if source not in known}
            with tqdm(total=len(missing), desc="teacher", unit="line", disable=not missing) as progress:
                for batch in self._batches(missing):
                    new = dict(zip(batch, map(json.dumps, self._search([missing[s] for s in batch])), strict=True))
                    with database:
                        database.executemany("INSERT OR REPLACE INTO beams VALUES (?, ?)", new.items())
                    known |= new
                    progress.update(len(batch))
        return [json.loads(known[source]) for source in sources]

    @torch.no_grad()
    def probabilities(self, sources: Sequence[str], targets: list[list[int]], vocabulary: Tensor) -> Tensor:
        """Its distribution at each target token, having heard the whole source."""
        source = self.transformer.encode_whole([self._encode(source) for source in sources])
        return self.transformer.log_probabilities(self.transformer.decode_given(source, targets), vocabulary).exp()

    def _encode(self, source: str) -> list[int]:
        return list(chain.from_iterable(source_words(source, self.tokenizer, self.config.end_token)))

    def _batches(self, sources: dict[str, list[int]]) -> Iterator[list[str]]:
        waiting = sorted(sources, key=lambda source: len(sources[source]))
        rows = CACHE_ROWS["cpu" if self.device.type == "cpu" else "gpu"]
        while waiting:
            count = max(1, rows // (BEAM * length_limit(len(sources[waiting[-1]]))))
            yield waiting[-count:]
            del waiting[-count:]

    def _search(self, sources: list[list[int]]) -> list[list[str]]:
        writable = writable_tokens(self.tokenizer, self.config).to(self.device)
        beams = beam_search(self.transformer, sources, BEAM, writable)
        return [[" ".join(self.tokenizer.decode(tokens).split()) for tokens in beam] for beam in beams]
