"""What an operator may choose. The command line imports this, so it imports nothing heavy."""

import math
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from simul.errors import SimulError

if TYPE_CHECKING:
    from simul.server.finisher import FinalPass

HOST = r"(?P<name>[a-z0-9._-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?"
PUBLIC_URL = re.compile(rf"https?://{HOST}(?:/[\w.~%-]+)*/?", re.ASCII | re.IGNORECASE)
TOKEN = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class Settings:
    max_speakers: int = 256
    max_viewers: int = 10_000
    pause: float = 3.0  # seconds with no change that end a segment
    public_url: str | None = None
    token: str | None = field(default=None, repr=False)
    final: FinalPass | None = None  # what translates finished segments again, if there is a state
    resume_within: float = 600.0  # seconds that a stream waits for its speaker
    max_waiting: int = 256  # such streams; never fewer than there may be speakers
    history: int = 2**20  # bytes of a room's messages kept in memory, for each language
    patience: float = 0.5  # seconds that words may be overdue before several are read at once
    ping_interval: float = 20.0

    def __post_init__(self) -> None:
        for name, limit in ("speakers", self.max_speakers), ("viewers", self.max_viewers):
            if limit < 1:
                raise SimulError(f"the limit on {name} must be 1 or more, not {limit}")
        if not 0 < self.pause < math.inf:
            raise SimulError(f"the pause must be a positive number of seconds, not {self.pause:g}")
        if self.public_url is not None and not PUBLIC_URL.fullmatch(self.public_url):
            raise SimulError(f"the public URL must look like https://example.org/captions, not {self.public_url!r}")
        if self.token is not None and not TOKEN.fullmatch(self.token):
            raise SimulError("the token must be one or more ASCII characters, with no spaces")
