"""What a tuner can be told."""

from dataclasses import dataclass

from simul.errors import SimulError
from simul.settings import check, setting

MAX_BEAM = 1000


@dataclass(frozen=True)
class Settings:
    method: str = setting("mert", "the tuner", choices=["mert", "powell", "pro", "mira", "lp-mert"])
    seed: int = setting(0, "for all that is random")
    restarts: int | None = setting(None, "further starting points; by default 20, or fewer on a large table")
    exact: bool = setting(False, "LP-MERT: fail if the search cannot be exact")
    beam: int | None = setting(None, "LP-MERT: how many combinations to keep", least=2, most=MAX_BEAM)
    cosine: float | None = setting(None, "LP-MERT: the least cosine with MERT's weights", least=0.01, most=0.999999)

    def __post_init__(self) -> None:
        check(self)
        if self.method != "lp-mert" and (self.exact or self.beam or self.cosine):
            raise SimulError(f"exact, beam and cosine are for lp-mert, not {self.method}")
        if self.method in ("pro", "mira") and self.restarts is not None:
            raise SimulError(f"restarts are for mert, powell and lp-mert, not {self.method}")
        if self.exact and self.beam:
            raise SimulError("a search with a beam is not exact; give one or the other")
