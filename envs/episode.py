"""One sentence being translated, as a reward sees it."""

from dataclasses import dataclass, field
from typing import Any

from simul.decoding.policy import Action
from simul.decoding.segment import Segment
from simul.decoding.sentence import with_own_containers
from simul.evaluation.instances import Instance


@dataclass(eq=False)
class Episode:
    source: str  # the whole sentence, which a reward may know and a policy may not
    reference: str
    segment: Segment
    actions: list[Action] = field(default_factory=list)  # as taken, so never a masked one
    guesses: dict[int, str] = field(default_factory=dict)  # by the number of words heard
    notes: dict[str, Any] = field(default_factory=dict)  # for a reward to keep things between steps

    @property
    def lag(self) -> float:
        return self.segment.lag

    @property
    def heard(self) -> int:
        return self.segment.heard

    @property
    def output(self) -> str:
        return self.segment.text

    @property
    def delays(self) -> tuple[int, ...]:
        return tuple(self.segment.delays)

    @property
    def done(self) -> bool:
        return self.segment.finished

    @property
    def instance(self) -> Instance:
        return Instance(" ".join(self.segment.words), self.output, self.reference, self.delays)

    def act(self, action: int) -> None:
        self.actions.append(self.segment.act(action))
        if self.actions[-1] == Action.PREDICT:
            self.guesses[self.heard] = self.segment.guess.text

    def fork(self) -> Episode:
        fork = with_own_containers(self)
        fork.segment = self.segment.fork()
        return fork

    def render(self) -> str:
        """A row for each word heard, with the guess that followed it and the text that it released."""
        heard = self.segment.words[: self.heard]
        width = max(map(len, heard), default=0)
        rows = []
        for number, word in enumerate(heard, 1):
            written = "".join(text for at, text in self.segment.writes if at == number).strip()
            guess = f"  PREDICT {self.guesses[number]}" if number in self.guesses else ""
            rows.append(f"READ {word:{width}}{guess}{f'  WRITE {written}' if written else ''}".rstrip())
        rows.append(f"output: {self.output}")
        if not self.done:
            rows.append(f"candidate: {self.segment.candidate.strip()}")
        return "\n".join(rows)
