"""The settings of `simul adapt`. They are apart from the training so that --help need not import PyTorch."""

from dataclasses import dataclass

from simul.errors import SimulError
from simul.settings import check, setting

TARGETS = ("references", "sequence", "interpolation", "monotone")


@dataclass(frozen=True)
class Settings:
    targets: str | None = setting(
        None,
        "what to train towards: the references, or from the teacher's beam its best hypothesis, the one "
        "closest to the reference, or the one that needs least guessing (default: references if there is no "
        "--teacher, else interpolation)",
        choices=TARGETS,
    )
    word_level: float = setting(0.0, "the share of the loss that matches the teacher's distribution", most=1)
    other_windows: float = setting(0.5, "the share of batches that use 0, 1, 2 or 4, not the pack's window", most=1)
    critic: str | None = setting(
        None,
        "leave the translator as it is, and train this feature of the final pass",
        choices=("reconstruction", "right_to_left"),
    )
    rank: int = setting(16, "the adapter's rank", least=1)
    steps: int = setting(1000, "how many batches to train on", least=1)
    minutes: float | None = setting(None, "finish within this much training time, even if steps remain")
    batch_words: int = setting(300, "source words in a batch", least=1)
    learning_rate: float = setting(1e-3, "the peak learning rate, relative to each layer's weights")
    dropout: float = setting(0.0, "on each residual branch", most=0.9)
    seed: int = setting(0, "makes the run repeatable")

    def __post_init__(self) -> None:
        check(self)
        if self.critic and self.word_level:
            raise SimulError("word-level distillation is for translators, not for critics")
