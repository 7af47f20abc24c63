"""What a search can be told."""

from dataclasses import dataclass

from simul.errors import SimulError
from simul.settings import check, setting

DEFAULT_BEAM, MAX_WIDTH = 8, 200


@dataclass(frozen=True)
class Settings:
    beam: int | None = setting(None, "how many hypotheses to keep; by default 8", least=1, most=MAX_WIDTH)
    length_penalty: float = setting(1.0, "the power of the length that a log probability is divided by", most=5)
    sample: int | None = setting(None, "draw this many translations instead", least=1, most=MAX_WIDTH)
    temperature: float = setting(1.0, "for sampling: lower is nearer to greedy", least=0.01, most=10)
    seed: int = setting(0, "for sampling")

    def __post_init__(self) -> None:
        check(self)
        if self.beam and self.sample:
            raise SimulError("give beam or sample, not both")
        if not self.sample and (self.temperature != 1 or self.seed):
            raise SimulError("temperature and seed are for sampling; give sample too")

    @property
    def width(self) -> int:
        return self.sample or self.beam or DEFAULT_BEAM
