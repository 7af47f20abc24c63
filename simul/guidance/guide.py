"""A stream's glossary and tables, and one sentence's use of them."""

import copy
from typing import NamedTuple

from simul.guidance.choice import Choice, Moment
from simul.guidance.glossary import Glossary
from simul.guidance.placing import Placing
from simul.guidance.recall import Recall
from simul.guidance.table import Table
from simul.model.tokenizer import Tokenizer


class Guide(NamedTuple):
    glossary: Glossary | None = None
    tables: tuple[Table, ...] = ()  # later ones take precedence


class Steering:
    """A correction of the whole sentence comes first, then the glossary, then what the tables suggest."""

    def __init__(self, guide: Guide, tokenizer: Tokenizer, end_token: int) -> None:
        self.glossary = guide.glossary
        self.placing = Placing(tokenizer, end_token)
        self.recall = Recall([table for table in guide.tables if table])

    @property
    def is_idle(self) -> bool:
        return not (self.placing or self.recall)

    def steer(self, moment: Moment, choice: Choice) -> Choice:
        return self.recall.follow(moment, choice) or self.placing.steer(moment, self.recall.mix(moment, choice))

    def fork(self) -> Steering:
        fork = copy.copy(self)
        fork.placing, fork.recall = copy.copy(self.placing), copy.copy(self.recall)
        return fork
