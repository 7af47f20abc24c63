"""Choosing the translation that each source line is trained towards (Kim and Rush 2016)."""

from collections.abc import Sequence
from itertools import batched

import torch
from torch.nn import functional as F
from tqdm import tqdm

from simul.adaptation.batches import Example, lagging_path
from simul.adaptation.paths import lay_out, replay
from simul.adaptation.teacher import Teacher
from simul.decoding.copying import Copies, is_translatable
from simul.evaluation.quality import prefix_bleus
from simul.model.critics import Critic
from simul.model.tokenizer import Tokenizer

MAX_WORDS = 80
MAX_RATIO = 2.0  # between the lengths of a line and its translation, beyond a few characters
MONOTONE_LAG, MONOTONE_WINDOW = 3, 2


def make_examples(
    sources: Sequence[str], references: Sequence[str], kind: str, teacher: Teacher, tokenizer: Tokenizer
) -> list[Example]:
    """A line whose reference is blank gets the teacher's best translation, whatever the kind."""
    lines = [_masked(*line, tokenizer) for line in zip(sources, references, strict=True)]
    lines = [line for line in lines if is_translatable(line.source) and len(line.source.split()) <= MAX_WORDS]
    given = [line for line in lines if kind == "references" and line.target]
    taught = [line for line in lines if kind != "references" or not line.target]
    beams = [
        [example for target in beam if _usable(example := Example(line.source, target), tokenizer)]
        for line, beam in zip(
            taught, teacher.translate([line.source for line in taught]) if taught else [], strict=True
        )
    ]
    if kind == "monotone":
        return _most_monotone([beam for beam in beams if beam], teacher)
    chosen = [
        _closest(beam, line.target) if kind == "interpolation" else beam[0]
        for line, beam in zip(taught, beams, strict=True)
        if beam
    ]
    return [line for line in given if _usable(line, tokenizer)] + chosen


def turned(examples: Sequence[Example], critic: Critic, tokenizer: Tokenizer) -> list[Example]:
    """The examples as a critic sees them."""
    return [new for example in examples if _usable(new := Example(*critic.turn(*example)), tokenizer)]


def _masked(source: str, reference: str, tokenizer: Tokenizer) -> Example:
    copies = Copies()
    source = " ".join(copies.mask(word, tokenizer) for word in source.split())
    for stand_in, original in copies.originals.items():
        reference = reference.replace(original, stand_in, 1)
    return Example(source, reference)


def _usable(example: Example, tokenizer: Tokenizer) -> bool:
    """Leaves out misaligned lines, a teacher's omissions, and what the model cannot spell."""
    shorter, longer = sorted(map(len, example))
    tokens = tokenizer.encode_target(example.target)
    return longer <= MAX_RATIO * shorter + 10 and bool(tokens) and -1 not in tokens


def _closest(beam: list[Example], reference: str) -> Example:
    if not reference:
        return beam[0]
    return max(beam, key=lambda example: prefix_bleus(example.target.split(), reference)[-1])


@torch.no_grad()
def _most_monotone(beams: list[list[Example]], teacher: Teacher) -> list[Example]:
    """From each beam, the hypothesis that the teacher finds likeliest when it is only a few words behind."""
    chosen = []
    beams = sorted(beams, key=lambda beam: len(beam[0].source))
    for batch in tqdm(list(batched(beams, 4 if teacher.device.type == "cpu" else 48, strict=False)), "word order"):
        paths = [
            lagging_path(
                example,
                teacher.tokenizer,
                teacher.config.end_token,
                MONOTONE_WINDOW,
                list(range(1, len(example.source.split()) + 1)),
                range(MONOTONE_LAG, MONOTONE_LAG + 2 * MAX_WORDS),
            )
            for beam in batch
            for example in beam
        ]
        logits = teacher.transformer.head(replay(teacher.transformer, lay_out(paths))).float()
        tokens = torch.tensor([token for path in paths for token in path.target], device=teacher.device)
        losses = F.cross_entropy(logits, tokens, reduction="none").cpu()
        means = iter(part.mean().item() for part in losses.split([len(path.target) for path in paths]))
        chosen += [min((next(means), example) for example in beam)[1] for beam in batch]
    return chosen
