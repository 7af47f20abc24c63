"""Where running speech is cut into sentences."""

import re
from typing import NamedTuple

import msgspec

from simul.transcripts.boundaries import COMMA, QUESTION, STOP, load_boundaries
from simul.transcripts.words import OPENING

# After a quoted question or exclamation, the sentence usually goes on: "Why?" she asked.
SENTENCE_END = re.compile(r"(?:[.。．][\"'”’“»)\]」』）]{0,3}|[!?！？।؟])$")
INITIALS = re.compile(r"(?!I\.$)(?:[^\W\d]\.)+")
ORDINAL = re.compile(r"\d\d?\.")
DOTTED_ORDINALS = ("cs", "da", "de", "et", "fi", "hu", "no", "pl", "sk", "sl", "tr")  # languages that write 3rd as 3.
ABBREVIATIONS = re.compile(
    r"mrs?|ms|dr|prof|st|jr|sr|vs|mt|fig|inc|corp|dept|ltd|gov|sen|rep|gen|ph\.d|bzw|ca|nr|hr|fr|mme"
)
MARKS = ".,;:!?。，、！？"

MIN_WORDS, USUAL_WORDS, MAX_WORDS = 3, 22, 60  # past the usual length, ever weaker evidence ends a segment
MAX_UNMARKED = 30  # words in a row, after which the speech is taken to have no punctuation
LOWER_CASE_START = 16  # a stream that starts in lower case counts as this many such words
HOLD, CUT = 0.12, 0.3  # how likely an end must be to wait for another word, and then to cut
COMMA_SHARE = 0.2  # cutting at a comma does little harm


def ends_sentence(word: str, language: str) -> bool:
    if not SENTENCE_END.search(word[-4:]) or word.endswith("..."):
        return False
    word = word.lstrip(OPENING)
    if language in DOTTED_ORDINALS and ORDINAL.fullmatch(word):
        return False
    return not (INITIALS.fullmatch(word) or ABBREVIATIONS.fullmatch(word.lower().removesuffix(".")))


class Cut(NamedTuple):
    """What a word releases: words for the open segment, and whether that ends with them."""

    words: list[str]
    closes: bool = False


class Segmenter(msgspec.Struct):
    """Cuts at full stops. In speech that has none, it finds where they belong and puts them in.

    That takes up to two further words, which are held back meanwhile.
    """

    language: str
    unmarked: int | None = None  # words since the last punctuation mark; None before the first word
    length: int = 0  # of the open segment
    held: list[str] = []
    doubt: bool = False  # a sentence may have ended before the one word held
    state: list[float] = []
    asking: bool = False  # if the sentence ends here, it is a question

    def add(self, word: str) -> Cut:
        if word[-1] in MARKS:
            self.unmarked = 0
        else:
            self.unmarked = LOWER_CASE_START * word.islower() if self.unmarked is None else self.unmarked + 1
        if (network := load_boundaries(self.language)) is None or self.unmarked < MAX_UNMARKED:
            self.state = []
            return self._release(word, closes=ends_sentence(word, self.language))
        self.state, (here, one_back, two_back) = network.step(self.state or network.start, word)
        self.asking = here[QUESTION] > here[STOP]
        word = network.usual_case(word)
        if self.doubt and self._ends(two_back, CUT):
            # The next segment's words wait for one more, so that no word releases text in two segments.
            self.held, self.doubt, self.length = [*self.held, word], False, 0
            return Cut(["?" if two_back[QUESTION] > two_back[STOP] else "."], closes=True)
        if self._ends(one_back, HOLD, len(self.held)):
            cut = self._release()
            self.held, self.doubt = [word], True
            return cut
        return self._release(word)

    def flush(self) -> Cut:
        """The speaker has ended the segment."""
        cut = self._release()
        mark = ["?" if self.asking else "."] if self.state and self.length else []
        self.length, self.state = 0, []
        return Cut(cut.words + mark, closes=True)

    def _ends(self, marks: list[float], threshold: float, more: int = 0) -> bool:
        length = self.length + more
        score = marks[STOP] + marks[QUESTION] + COMMA_SHARE * marks[COMMA]
        return length >= MIN_WORDS and score > threshold * min(1, (USUAL_WORDS / length) ** 2)

    def _release(self, *new: str, closes: bool = False) -> Cut:
        words, self.held, self.doubt = [*self.held, *new], [], False
        if words and self.state and not self.length:
            words[0] = words[0][0].upper() + words[0][1:]
        self.length += len(words)
        closes = closes or self.length >= MAX_WORDS
        self.length *= not closes
        return Cut(words, closes)
