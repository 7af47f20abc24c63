"""The Python interface: `simul.load`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from simul.agents.catalog import check_policy, find_policy
from simul.agents.fixed import FAMILIES
from simul.decoding.engine import Engine, check_lag, open_engine
from simul.decoding.lines import Translation, translate_lines
from simul.decoding.policy import Policy
from simul.decoding.stream import Segments, Stream
from simul.guidance.glossary_file import GlossarySource

DEFAULT_LAG = 3


class Translator:
    """A loaded model and a policy. Threads may share one; each stream belongs to one thread at a time."""

    def __init__(self, engine: Engine, policy: str | Policy, lag: float) -> None:
        self.engine, self.lag = engine, lag
        self._family = FAMILIES.get(policy) if isinstance(policy, str) else None
        self.policy = find_policy(policy, engine.model.pack, lag) if isinstance(policy, str) else policy

    @property
    def pair(self) -> str:
        return self.engine.model.pack.manifest.pair

    def stream(self, lag: float | None = None, segments: Segments = "auto", tentative: bool = True) -> Stream:
        """A new stream, for one speaker. With `tentative`, tentative words get a tentative translation."""
        lag = self.lag if lag is None else lag
        return Stream(self.engine, self._family.nearest(lag) if self._family else self.policy, lag, segments, tentative)

    def translate(self, lines: Iterable[str]) -> Iterator[Translation]:
        """What a stream would give for each line, in order. Many lines are worked on at once."""
        return translate_lines(self.engine, self.policy, self.lag, [lines] if isinstance(lines, str) else lines)


def load(
    pair: str | None = None,
    lag: float = DEFAULT_LAG,
    *,
    model: str | Path | None = None,
    policy: str | Policy = "learned",
    window: int | None = None,
    precision: str | None = None,
    device: str = "cpu",
    glossary: GlossarySource | None = None,
) -> Translator:
    """Load a translator for `pair`, which defaults to the model's own, or to en-de.

    `model` is a pack, a Hugging Face id or a folder. `glossary` is a CSV or TSV file, or a mapping of terms to
    their translations. Bad arguments raise `SimulError`.
    """
    check_lag(lag)
    if isinstance(policy, str):
        check_policy(policy)
    return Translator(open_engine(pair, model, window, precision, device, glossary), policy, lag)
