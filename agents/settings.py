"""The settings of `simul train`. They are apart from the training so that --help need not import PyTorch."""

from dataclasses import dataclass

from simul.settings import check, setting

AGENTS = ("reinforce", "ppo", "searn")


@dataclass(frozen=True)
class Settings:
    agent: str = setting("ppo", "how the policy improves on its warm start", choices=AGENTS)
    reward: str = setting("weighted-latency-bleu", "a built-in reward, or your own module:object")
    features: str = setting(
        "hidden",
        "whether the policy also sees hidden states, or only what any model has",
        choices=("hidden", "portable"),
    )
    warm_start: int = setting(3000, "episodes for the supervised warm start; with 0, start from the model's policy")
    iterations: int = setting(12, "rounds of playing and learning")
    episodes: int = setting(256, "episodes in a round", least=4)
    learning_rate: float = setting(0.006, "of the policy's head at first; it falls evenly towards 0")
    dev_lines: int = setting(96, "lines on which the dial is set and the best round is chosen", least=1)
    seed: int = setting(0, "makes the run repeatable")

    def __post_init__(self) -> None:
        check(self)
