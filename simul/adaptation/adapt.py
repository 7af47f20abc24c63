"""`simul adapt`, from lines of text to a pack."""

from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

from simul.adaptation import ranks
from simul.adaptation.alignment import build_shortlist
from simul.adaptation.batches import Batches, Example, window_shares
from simul.adaptation.lora import as_adapter
from simul.adaptation.settings import Settings
from simul.adaptation.targets import make_examples, turned
from simul.adaptation.teacher import Teacher, for_training
from simul.adaptation.training import train_adapter
from simul.checkpoints import Checkpoint
from simul.errors import SimulError
from simul.files import Lines
from simul.model.adapter import adapter_bytes, read_adapter
from simul.model.card import card
from simul.model.critics import CRITICS
from simul.model.hub import pinned
from simul.model.loading import load_tokenizer, load_weights, weights_identity
from simul.model.pack import ADAPTER, CARD, POLICY, SHORTLIST, Pack, resolve, write_pack
from simul.model.shortlist import read_shortlist
from simul.model.torch_runtime import usable_device

NATURAL_TEACHERS = {"google-t5/t5-small": "google-t5/t5-base"}
DEV_WORDS = {"cpu": 2_000, "gpu": 30_000}
SHORTLIST_WORDS = 500_000  # less text than this would leave common words out of a shortlist


def adapt(
    pack: Pack,
    lines: Lines,
    out: Path,
    settings: Settings,
    *,
    teacher: str | None = None,
    dev: Lines | None = None,
    device: str = "cpu",
    command: str = "",
) -> list[dict[str, float]]:
    """Write a pack that is `pack` with a further adapter, and return the learning curve."""
    if settings.targets in ("references", "interpolation") and not any(lines[1]):
        raise SimulError(f"training towards {settings.targets} needs a reference")
    settings = replace(settings, targets=settings.targets or ("interpolation" if teacher else "references"))
    config, tokenizer = load_tokenizer(pack)
    teacher = teacher or NATURAL_TEACHERS.get(pack.manifest.base.name)
    tutor = Teacher(resolve(pack.manifest.pair, teacher) if teacher else pack, usable_device(device))
    if settings.word_level and tutor.tokenizer.target_pieces != tokenizer.target_pieces:
        raise SimulError("word-level distillation needs a teacher with the same target vocabulary")
    count = ranks.count()
    shares = [(lines[0][rank::count], lines[1][rank::count]) for rank in range(count)]
    checkpoint = Checkpoint(out, (weights_identity(pack), teacher, settings, *shares, dev))

    kind = str(settings.targets)
    examples = ranks.pooled(make_examples(*shares[ranks.own()], kind, tutor, tokenizer))
    held_out = make_examples(*dev, kind, tutor, tokenizer) if dev else _hold_out(examples, settings.seed)
    critic = CRITICS.get(settings.critic or "")
    student = replace(pack, parts={}) if critic else pack
    if critic:
        examples, held_out = (turned(each, critic, tokenizer) for each in (examples, held_out))
    if not examples or not held_out:
        raise SimulError("there are too few usable lines to train on; check that the files are aligned")

    inherited = read_shortlist(student.parts[SHORTLIST]) if SHORTLIST in student.parts else None
    frequent = inherited.frequent if inherited else np.arange(config.target_vocabulary)

    def batches(examples: list[Example], words: int) -> Batches:
        language, windows = pack.languages[0], window_shares(pack.manifest.window, settings.other_windows)
        return Batches(
            examples, tokenizer, config.end_token, frequent, language, windows, words, settings.seed, not critic
        )

    dev_words = DEV_WORDS["cpu" if tutor.device.type == "cpu" else "gpu"]
    dev_batches = batches(held_out, dev_words // 20)
    layers, curve = train_adapter(
        for_training(load_weights(student), tutor.device),
        tutor,
        batches(examples, settings.batch_words),
        [dev_batches[number] for number in range(20)],
        settings,
        checkpoint,
    )
    if not ranks.is_first():
        return curve

    parts: dict[str, Path | bytes] = dict(pack.parts)
    earlier = read_adapter(student.parts[ADAPTER]) if ADAPTER in student.parts else {}
    parts[critic.part if critic else ADAPTER] = adapter_bytes(as_adapter(layers, earlier))
    if not critic:
        parts.pop(POLICY, None)  # it has learned the states of the model as it was
        if sum(example.source.count(" ") for example in examples) >= SHORTLIST_WORDS:
            parts[SHORTLIST] = build_shortlist(examples, tokenizer, config.end_token).to_bytes()
        elif inherited:
            parts[SHORTLIST] = build_shortlist(examples, tokenizer, config.end_token, inherited=inherited).to_bytes()
    best = min(point["dev_loss"] for point in curve)
    summary = (
        f"{len(examples):,} lines, {curve[-1]['step']:,.0f} steps. "
        f"The loss on dev paths went from {curve[0]['dev_loss']:.3f} to {best:.3f}."
    )
    parts[CARD] = card(pack, "Critic" if critic else "Adapter", command, summary)
    write_pack(out, pinned(pack.manifest), parts)
    checkpoint.remove()
    return curve


def _hold_out(examples: list[Example], seed: int) -> list[Example]:
    """Take a few of the examples out, to score on."""
    Random(seed).shuffle(examples)
    return [examples.pop() for _ in range(min(500, -(-len(examples) // 20)))]
