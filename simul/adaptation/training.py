"""The training loop of `simul adapt`."""

import time
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.data import DataLoader
from tqdm import tqdm

from simul.adaptation import ranks
from simul.adaptation.batches import Batch, Batches
from simul.adaptation.lora import LowRank, add_low_rank
from simul.adaptation.paths import replay
from simul.adaptation.settings import Settings
from simul.adaptation.teacher import Teacher
from simul.checkpoints import Checkpoint
from simul.model.layout import joined
from simul.model.transformer import Transformer

CHECKS = 5  # dev scores in a run
SAVE_SECONDS = 60
WARM_UP = 0.05


def train_adapter(
    transformer: Transformer,
    teacher: Teacher,
    batches: Batches,
    dev: Sequence[Batch],
    settings: Settings,
    checkpoint: Checkpoint,
) -> tuple[dict[str, LowRank], list[dict[str, float]]]:
    """The layers as they were at their best on `dev`, and the learning curve."""
    torch.manual_seed(settings.seed)
    layers = add_low_rank(transformer, settings.rank, settings.dropout)
    weights = {name: weight for name, weight in transformer.named_parameters() if weight.requires_grad}
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    is_first, count = ranks.is_first(), ranks.count()
    saved = ranks.from_first(checkpoint.load() if is_first else None)  # the others may not share its disk
    state: dict[str, Any] = saved or {"step": 0, "seconds": 0.0, "curve": []}
    if "weights" in state:
        transformer.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])

    def progress() -> float:
        by_time = state["seconds"] / (60 * settings.minutes) if settings.minutes else 0.0
        return min(1.0, max(state["step"] / settings.steps, by_time))

    def check() -> None:
        loss, accuracy = _score(transformer, teacher, dev, settings.word_level)
        if all(loss <= point["dev_loss"] for point in state["curve"]):
            state["best"] = {name: weight.detach().clone() for name, weight in weights.items()}
        state["curve"].append({"step": state["step"], "dev_loss": loss, "dev_accuracy": accuracy})
        if is_first:
            tqdm.write(f"step {state['step']}: dev loss {loss:.3f}, token accuracy {accuracy:.2%}", bar.fp)

    saved_at = last = time.monotonic()
    numbers = range(state["step"] * count + ranks.own(), settings.steps * count, count)  # of this rank's batches
    with tqdm(
        total=settings.steps, initial=state["step"], desc="adapt", unit="step", mininterval=1, disable=not is_first
    ) as bar:
        if not state["curve"]:
            check()
        for number, batch in zip(numbers, _loader(batches, numbers, teacher.device), strict=True):
            if progress() >= 1:
                break
            torch.manual_seed(settings.seed * numbers.stop + number)  # dropout, after a resume too
            rate = min(progress() / WARM_UP + 0.01, (1 - progress()) / (1 - WARM_UP))
            optimizer.param_groups[0]["lr"] = settings.learning_rate * rate
            _loss(transformer.train(), teacher, batch, settings.word_level)[0].backward()
            ranks.average_gradients(weights.values())
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

            now = time.monotonic()
            seconds = ranks.from_first(state["seconds"] + now - last)  # one clock, so one rate and one last step
            state["step"], state["seconds"], last = state["step"] + 1, seconds, now
            bar.update()
            checking = progress() * CHECKS >= len(state["curve"])
            if checking:
                check()
            if is_first and (checking or now - saved_at > SAVE_SECONDS):
                checkpoint.save(state | {"weights": weights, "optimizer": optimizer.state_dict()})
                saved_at = now
    transformer.eval().load_state_dict(state["best"], strict=False)
    return layers, state["curve"]


def _loader(batches: Batches, numbers: range, device: torch.device) -> DataLoader[Batch]:
    """A GPU needs other processes to make its batches, or it would wait for them."""
    workers = 0 if device.type == "cpu" else 2
    return DataLoader(batches, batch_size=None, sampler=numbers, num_workers=workers, collate_fn=_unchanged)


def _unchanged(batch: Any) -> Any:
    return batch


def _predict(transformer: Transformer, batch: Batch) -> tuple[Tensor, Tensor]:
    """Log probabilities at each target token, and the column of that token."""
    states = replay(transformer, batch.paths)
    columns = batch.vocabulary.searchsorted(joined(batch.paths.targets))
    vocabulary = torch.as_tensor(batch.vocabulary)
    return transformer.log_probabilities(states, vocabulary), torch.as_tensor(columns, device=states.device)


def _loss(transformer: Transformer, teacher: Teacher, batch: Batch, word_level: float) -> tuple[Tensor, Tensor]:
    """The mean loss, and whether each target token was the model's first choice."""
    predictions, tokens = _predict(transformer, batch)
    loss = F.nll_loss(predictions, tokens)
    if word_level:
        taught = teacher.probabilities(batch.clean_sources, batch.paths.targets, torch.as_tensor(batch.vocabulary))
        loss = (1 - word_level) * loss - word_level * (taught * predictions).sum() / len(tokens)
    return loss, predictions.argmax(1) == tokens


@torch.no_grad()
def _score(transformer: Transformer, teacher: Teacher, dev: Sequence[Batch], word_level: float) -> tuple[float, float]:
    losses, hits = zip(*(_loss(transformer.eval(), teacher, batch, word_level) for batch in dev), strict=True)
    return torch.stack(losses).mean().item(), torch.cat(hits).float().mean().item()
