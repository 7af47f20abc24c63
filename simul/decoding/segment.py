"""One segment's words on both sides, and what each action does to them. The engine does the computing.

Translation models drop text from input of several sentences, so the model gets a segment's sentences one at a
time. Words heard beyond the one that is being written wait for their turn.
"""

import msgspec

from simul.decoding.context import Context
from simul.decoding.guesser import Guess
from simul.decoding.policy import Action
from simul.decoding.sentence import Sentence, with_own_containers
from simul.guidance.guide import Guide
from simul.transcripts.segmentation import ends_sentence

NO_GUESS = Guess("", 0.0)


class SavedSegment(msgspec.Struct):
    words: list[str]
    closed: bool
    heard: int
    ended: bool
    wants_word: bool
    finished: bool
    writes: list[tuple[int, str]]
    delays: list[int]
    sentence_start: int  # the words before it are translated
    written: str


class Segment:
    def __init__(self, context: Context, lag: float, window: int, horizon: int = 1, guide: Guide | None = None) -> None:
        self.context, self.lag, self.guide = context, lag, guide
        self.sentence = Sentence(context, window, horizon, guide)

        # What has arrived. Nothing but READ may look past `heard`.
        self.words: list[str] = []
        self.closed = False
        self.stride = 1  # how many words one READ may take

        self.heard = 0
        self.given = 0  # words that have gone to the model
        self.ended = False
        self.wants_word, self.wants_to_write = True, False
        self.guess, self.guessed = NO_GUESS, False

        self.writes: list[tuple[int, str]] = []  # words heard, and text to append
        self.delays: list[int] = []
        self.reads_in_a_row = self.writes_in_a_row = 0
        self.finished = False

    @property
    def text(self) -> str:
        return "".join([text for _, text in self.writes]).lstrip()

    @property
    def candidate(self) -> str:
        """The text that WRITE would append, with its leading space."""
        return self.sentence.candidate

    @property
    def can_read(self) -> bool:
        """Whether something has arrived that was not heard yet."""
        return self.heard < len(self.words) or self.closed != self.ended

    @property
    def blocked(self) -> bool:
        """Whether nothing can be done until more arrives."""
        return self.finished or (self.wants_word and not self.can_read)

    def mask(self) -> tuple[bool, bool, bool]:
        can_predict = self.guess is not NO_GUESS and not self.guessed
        return not self.ended, self.sentence.can_commit, can_predict

    def act(self, action: int) -> Action:
        """Take the action, or READ if it is masked, or WRITE if that is masked too."""
        if not self.mask()[action]:
            action = Action.WRITE if self.ended else Action.READ
        if action == Action.WRITE:
            self.wants_to_write = True
            self.sentence.insist()
            self.catch_up()
        elif action == Action.PREDICT:
            self.sentence.suppose(self.guess.text)
            self.guessed = True
        else:
            self.wants_word = True
            self.read_if_wanted()
        return Action(action)

    def read_if_wanted(self) -> None:
        if self.wants_word and self.can_read:
            count = min(self.stride, len(self.words) - self.heard)
            self.heard += count
            self.ended = self.closed and self.heard == len(self.words)
            self.wants_word = self.guessed = False
            self.reads_in_a_row, self.writes_in_a_row = self.reads_in_a_row + count, 0
            self._supply()

    def catch_up(self) -> None:
        """Do what was waiting for the model."""
        if self.wants_to_write and self.sentence.candidate_size:
            self.wants_to_write = False
            if self.sentence.can_commit:  # the rest of a doubtful candidate may have been withheld
                self._append(self.sentence.commit())
                self.reads_in_a_row, self.writes_in_a_row = 0, self.writes_in_a_row + 1
        if self.sentence.over:
            self._supply()

    def fork(self) -> Segment:
        """An independent copy, for trying another path."""
        fork = with_own_containers(self)
        fork.sentence = self.sentence.fork()
        return fork

    def save(self) -> SavedSegment:
        start = self.given - len(self.sentence.words)
        plain = self.words, self.closed, self.heard, self.ended, self.wants_word, self.finished
        return SavedSegment(*plain, self.writes, self.delays, start, self.sentence.written)

    def restore(self, saved: SavedSegment) -> None:
        """Go on from there. The sentence is encoded afresh, so what follows may differ from an unbroken run."""
        self.words, self.closed, self.heard, self.ended = saved.words, saved.closed, saved.heard, saved.ended
        self.wants_word, self.finished = saved.wants_word, saved.finished
        self.writes, self.delays, self.given = saved.writes, saved.delays, saved.sentence_start
        if not self.finished:
            self._supply()
        if saved.written and not self.finished:
            self.sentence.restore(saved.written)

    def _supply(self) -> None:
        """Go on to the next sentence if this one is over, and give the model its share of the words heard."""
        while True:
            if (sentence := self.sentence).over:
                for word in sentence.leftovers:
                    self._append(word if word in (".", "?") and self.delays else f" {word}")
                sentence.release()
                if self.ended and self.given == self.heard:
                    self.finished = True
                    return
                self.sentence = Sentence(self.context, sentence.window, sentence.horizon, self.guide)
            elif sentence.complete or not self._give(sentence):
                return

    def _give(self, sentence: Sentence) -> bool:
        """Whether there was anything to give. What may be the start of a glossary term waits for the rest."""
        language = self.context.model.pack.languages[0]
        end = next((n + 1 for n in range(self.given, self.heard) if ends_sentence(self.words[n], language)), None)
        words, complete = self.words[self.given : end or self.heard], self.ended or end is not None
        if sentence.steering and sentence.steering.glossary and not complete:
            words = words[: len(words) - sentence.steering.glossary.undecided(words)]
        if not (words or complete):
            return False
        sentence.hear(words, complete)
        self.given += len(words)
        self.guess = NO_GUESS
        if (guesser := self.context.guesser) and sentence.translatable and not sentence.complete:
            self.guess = guesser.guess([word for word in sentence.words if word])
        return True

    def _append(self, text: str) -> None:
        if not text.startswith(" "):
            self.delays.pop()  # punctuation moves its word's delay
        self.delays.append(self.heard)
        self.writes.append((self.heard, text))
