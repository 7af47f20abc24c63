"""The model's state for one sentence: the tokens on both sides, and what is due to be computed."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simul.decoding.cache import Rows
from simul.decoding.context import Context
from simul.decoding.copying import STAND_IN, Copies, is_spellable, is_translatable
from simul.decoding.pieces import BLANK, BOUNDARY, END, ENDS_WITH_STOP, PUNCTUATION, STARTS_WORD, STOP, WITHHELD
from simul.decoding.window import first_revised
from simul.guidance.glossary import Mention
from simul.guidance.guide import Guide, Steering
from simul.model.shortlist import WORD_START
from simul.transcripts.words import join_words, needs_space

MAX_GUESSED = 4
DOUBT = 0.6  # a candidate with a less likely token is seldom written, so its rest is decoded only on demand
PROMPT = -1  # the word number of tokens that nobody said


class Step(NamedTuple):
    """A decoded token that is not committed yet."""

    token: int
    kind: int
    survived: int  # how many times it came out the same after the source changed
    state: np.ndarray
    confidence: float
    runner_up: float
    sharpness: float
    end_probability: float
    on_last_word: float
    on_previous_word: float
    aligned_distance: float


class Sentence:
    def __init__(self, context: Context, window: int, horizon: int = 1, guide: Guide | None = None) -> None:
        self.context, self.window, self.horizon = context, window, horizon
        self.steering = None
        if guide and (guide.glossary or any(guide.tables)):
            self.steering = Steering(guide, context.model.tokenizer, context.model.config.end_token)

        self.words: list[str] = []
        self.complete = False  # its last word has been heard
        self.source = list(context.model.tokenizer.prompt)
        self.word_numbers = [PROMPT] * len(self.source)  # of each source token
        self.word_starts: list[int] = []  # each word's first source token
        self.unheard: list[int] = []  # tokens after the source: a guess, or the end
        self.extra: dict[int, None] = {}  # the shortlist's additions, in order
        self.copies = Copies()
        self.translatable = False
        self.open_stops = 0  # full stops heard, as in "Dr.", less those written

        self.target = [context.model.config.start_token]  # the committed tokens, then those of `steps`
        self.words_written = 0
        self.steps: list[Step] = []
        self.draft: list[tuple[int, int]] = []  # likely next tokens, to check in one pass, and their `survived`
        self.candidate_size = 0  # how many steps the candidate takes, once it is whole
        self.doubted = 0  # how many it has up to its first doubtful token, if it has one
        self.insisting = False  # the whole candidate is wanted in spite of that
        self.previous_confidence = 0.0

        self.heard_from = self.guessed_from = 0  # the first words that the last READ and the last PREDICT revised
        self.stale_from: int | None = None  # the first source token to encode again
        self.forced = 0  # committed tokens that the decoder has not seen
        self.decoding = False
        self.over = False  # the model has ended its output
        self.source_rows, self.target_rows = Rows(context.source_cache), Rows(context.target_cache)
        self.source_state: np.ndarray | None = None

    @property
    def committed(self) -> int:
        return len(self.target) - len(self.steps)

    @property
    def candidate_tokens(self) -> tuple[int, ...]:
        return tuple(self.target[self.committed : self.committed + self.candidate_size])

    @property
    def evidence(self) -> tuple[list[Step], Step | None]:
        """What a policy may know of the candidate, and of the step after it, however much has been decoded."""
        if self.doubted or not self.candidate_size:
            return self.steps[: self.doubted], None
        return self.steps[: self.candidate_size], self.steps[self.candidate_size]

    @property
    def candidate(self) -> str:
        """The text that `commit` would give, with its leading space."""
        return self.copies.restore(self._masked_candidate())

    @property
    def written(self) -> str:
        """The committed text, with its stand-ins."""
        return self.context.model.tokenizer.decode(self.target[1 : self.committed])

    @property
    def source_length(self) -> int:
        """In tokens, without the prompt."""
        return len(self.source) - len(self.context.model.tokenizer.prompt)

    @property
    def length_limit(self) -> int:
        return 3 * self.source_length + 8

    @property
    def can_commit(self) -> bool:
        size = self.candidate_size or self.doubted
        if self.steering and any(step.kind & WITHHELD for step in self.steps[: size + 1]):
            return False
        growing = "" if self.complete else self.copies.growing
        if growing and growing in STAND_IN.findall(self._masked_candidate()):
            return False
        return bool(size) and (self.complete or self.committed <= self.length_limit)

    @property
    def leftovers(self) -> list[str]:
        """Once it is over, the words that must be copied because no translation holds them."""
        if not self.translatable:
            return join_words([word for word in self.words if word]).split()
        return [self.copies.originals[name] for name in self.copies.unwritten]

    def hear(self, words: Sequence[str], complete: bool) -> None:
        # An end that comes alone revises what its last word did, as though they had come together.
        if words:
            self.heard_from = self.guessed_from if self.unheard else self._first_revised()
        self._revise_from(self.heard_from)
        if self.steering:
            self._add_steered(self.steering, words, complete)
        else:
            for word in words:
                self._add(word)
        self.complete = complete
        self.unheard = [self.context.model.config.end_token] if complete else []
        self.decoding = self.translatable  # with nothing to translate, the model would only invent
        self.over = complete and not self.translatable

    def suppose(self, guess: str) -> None:
        self.guessed_from = self._first_revised()  # the next word heard revises the same, and leaves no trace of it
        self._revise_from(self.guessed_from)
        self.unheard = self.context.model.tokenizer.encode_word(guess)

    def force(self, tokens: Sequence[int]) -> None:
        """Commit these tokens, whatever the model would choose."""
        self._drop_steps()
        self.target += tokens
        self.forced += len(tokens)
        self._count_written(tokens)

    def restore(self, written: str) -> None:
        """Take up again after `written`, as that property gave it."""
        self.force([token for token in self.context.model.tokenizer.encode_target(written) if token >= 0])
        self.copies.mark_written(written)
        if self.steering:
            self.steering.placing.resume(self.target[1:])
        self.open_stops -= sum(bool(ENDS_WITH_STOP.search(word)) for word in written.split())

    def commit(self) -> str:
        masked = self._masked_candidate()
        self.copies.mark_written(masked)
        self.open_stops -= bool(ENDS_WITH_STOP.search(masked))
        self.previous_confidence, self.insisting = 0.0, False
        self._count_written(self.candidate_tokens)
        del self.steps[: self.candidate_size]
        if not self.may_open_with(self.steps[0].kind):
            self._drop_steps()
        self.review()
        return self.copies.restore(masked)

    def complete_draft(self) -> None:
        """Add how the last word usually goes on. A draft saves passes, and never changes the result."""
        shortlist, kinds, draft = self.context.model.shortlist, self.context.kinds, self.draft
        if not shortlist or self.horizon > 1:
            return
        tokens = [WORD_START, *self.target[-2:], *[token for token, _ in draft]]
        for _ in range(MAX_GUESSED):
            before = WORD_START if kinds[tokens[-1]] & BOUNDARY else tokens[-2]
            if (following := shortlist.successors.get((before, tokens[-1]))) is None:
                return
            tokens.append(following)
            draft.append((following, -1))

    def review(self) -> None:
        """Find the candidate among the steps, or ask for more of them."""
        steps = self.steps
        if steps and steps[0].kind & END:
            self._drop_steps()
            self.over, self.decoding = True, False
            return
        boundaries = [place for place in range(1, len(steps)) if steps[place].kind & BOUNDARY]
        self.decoding = not (len(boundaries) >= self.horizon or (boundaries and steps[-1].kind & END))
        size = 0 if self.decoding else boundaries[0]
        if size and not self.complete and steps[size].kind & END and self.open_stops <= 0:
            # The model takes the prefix for a whole sentence. Its closing mark can still attach later.
            while size > 1 and steps[size - 1].kind & PUNCTUATION and not steps[size - 2].kind & BLANK:
                size -= 1
        self.candidate_size = size
        if not self.complete and self.horizon == 1:
            word = steps[: boundaries[0]] if boundaries else steps
            self.doubted = next((count for count, step in enumerate(word, 1) if step.confidence < DOUBT), 0)
            self.decoding = self.decoding and (self.insisting or not self.doubted)

    def insist(self) -> None:
        """Have the rest of a doubtful candidate decoded."""
        if self.doubted and not self.candidate_size:
            self.insisting = self.decoding = True

    def may_open_with(self, kind: int) -> bool:
        """Whether a candidate may begin with a token of this kind, as far as the source has got."""
        return self.complete or not (kind & END or (kind & STOP and self.open_stops <= 0))

    def release(self) -> None:
        self.source_rows.release()
        self.target_rows.release()

    def fork(self) -> Sentence:
        fork = with_own_containers(self)
        fork.copies, fork.steering = copy.deepcopy(self.copies), self.steering and self.steering.fork()
        with self.context.lock:
            fork.source_rows, fork.target_rows = self.source_rows.fork(), self.target_rows.fork()
        return fork

    def _add_steered(self, steering: Steering, words: Sequence[str], complete: bool) -> None:
        place = 0
        while place < len(words):
            if steering.glossary and (mention := steering.glossary.mention(words, place)):
                self._add_mention(steering, mention, words[place : place + mention.length])
                place += mention.length
            else:
                self._add(words[place])
                place += 1
        steering.recall.hear(words, complete)
        for memory in steering.recall.matches:
            self.copies.originals |= memory.spellings
            if complete:
                self.translatable, self.copies.unwritten = True, []  # the correction says what is written

    def _add_mention(self, steering: Steering, mention: Mention, words: Sequence[str]) -> None:
        """A term that the model would translate otherwise is heard as its translation, all in its first word."""
        tokenizer, first, count = self.context.model.tokenizer, len(self.source), len(self.words) + len(words)
        text = mention.before + mention.target + mention.after
        if not is_spellable(f"{mention.before}x{mention.after}", tokenizer):
            self._add(text, self.copies.stand_in(text))
        elif mention.verbatim or not (tokenizer.spells(mention.target) and is_spellable(text, tokenizer)):
            self._add(text, mention.before + self.copies.stand_in(mention.target) + mention.after)
        else:
            for word in words if self.context.knows(mention.term, mention.target) else [text]:
                self._add(word)
            steering.placing.expect(mention.target, slice(first, len(self.source)))
        self.word_starts += [first] * (count - len(self.words))
        self.words += [""] * (count - len(self.words))

    def _add(self, word: str, masked: str | None = None) -> None:
        model = self.context.model
        is_apart = self.copies.growing and word[0].isalnum()  # or it would run into the stand-in
        masked = masked or self.copies.hear(word, model.tokenizer)
        self.word_starts.append(len(self.source))
        tokens = model.tokenizer.encode_word(masked)
        if self.words and masked == word and not is_apart and not needs_space(self.words[-1], word):
            tokens = self._attach(word)
        self.source += tokens
        self.word_numbers += [len(self.words)] * len(tokens)
        self.words.append(word)
        self.translatable = self.translatable or is_translatable(masked)
        self.open_stops += bool(ENDS_WITH_STOP.search(masked))
        if model.shortlist:
            for token in tokens:
                self.extra |= dict.fromkeys(model.shortlist.related(token))

    def _attach(self, word: str) -> list[int]:
        """The tokens of a word with no space before it. It may join the last token, if that is to be encoded again."""
        tokenizer, last = self.context.model.tokenizer, len(self.source) - 1
        piece = tokenizer.source_pieces[self.source[last]]
        if self.stale_from is not None and self.stale_from <= last and (joined := tokenizer.token(piece + word)):
            self.source.pop()
            self.word_numbers.pop()
            self.word_starts[-1] = last
            return [joined]
        return tokenizer.encode_attached(word)

    def _count_written(self, tokens: Sequence[int]) -> None:
        self.words_written += sum(bool(self.context.kinds[token] & STARTS_WORD) for token in tokens)

    def _first_revised(self) -> int:
        return first_revised(len(self.words), self.words_written, self.window)

    def _revise_from(self, word: int) -> None:
        """The source is about to change from this word on, which makes the uncommitted steps a draft."""
        start = 0 if not word else self.word_starts[word] if word < len(self.words) else len(self.source)
        self.stale_from = start if self.stale_from is None else min(start, self.stale_from)
        known, after = self.evidence
        self.previous_confidence = min((step.confidence for step in known), default=0.0)
        kept = self.steps if self.horizon > 1 else known if after is None else [*known, after]
        self.draft = [(step.token, step.survived) for step in kept]
        self._drop_steps()

    def _drop_steps(self) -> None:
        del self.target[self.committed :]
        self.steps, self.candidate_size, self.doubted = [], 0, 0
        self.decoding, self.insisting = True, False

    def _masked_candidate(self) -> str:
        text = self.context.model.tokenizer.decode(self.candidate_tokens)
        return f" {text.lstrip()}" if text and self.committed == 1 else text


def with_own_containers[T](original: T) -> T:
    """A copy that shares no list or dict with the original."""
    twin = copy.copy(original)
    vars(twin).update({name: value.copy() for name, value in vars(twin).items() if isinstance(value, list | dict)})
    return twin
