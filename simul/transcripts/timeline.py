"""When the source of each translated segment was spoken."""

from difflib import SequenceMatcher

from simul.transcripts.speech import Speech
from simul.transcripts.timing import Stretch
from simul.transcripts.words import split_words

SLACK = 5  # words that revisions may have added to a segment


class Timeline:
    """Is told all that a stream is fed, as `playback` gives it, and then asked about each segment in turn."""

    def __init__(self) -> None:
        self._stable: list[Stretch] = []
        self._tentative: list[Stretch] = []
        self._forgotten = self._used = 0  # counts of words from the start of the stream
        self._time = 0.0

    def hear(self, speech: Speech) -> None:
        stable = split_words(speech.stable)
        words = zip([*stable, *split_words(speech.tentative)], speech.spans, strict=True)
        stretches: list[Stretch] = [(word, *span) for word, span in words]
        self._stable += stretches[: len(stable)]
        self._tentative = stretches[len(stable) :]

    def take(self, source: str, heard: int) -> list[Stretch]:
        """The timed words of the next segment, given the `source` and `heard` of its last update."""
        words, first = split_words(source), self._used - self._forgotten
        reach = first + max(heard - self._used, len(words) + SLACK)
        spoken = (self._stable[:reach] + self._tentative)[first:reach]
        length = _extent(words, [word for word, _, _ in spoken])
        self._used += length
        forgotten = min(first + length, len(self._stable))
        del self._stable[:forgotten]
        self._forgotten += forgotten
        taken = spoken[:length] or [("", self._time, self._time)]
        self._time = taken[-1][2] or self._time
        return taken


def _extent(source: list[str], spoken: list[str]) -> int:
    """How many spoken words a segment covers. It was made from tentative words, which may since have been revised."""
    said, heard = (["".join(filter(str.isalnum, word.casefold())) for word in words] for words in (source, spoken))
    if said == heard[: len(said)]:
        return len(source)
    blocks = SequenceMatcher(None, said, heard, autojunk=False).get_matching_blocks()[:-1]
    return len(source) + (blocks[-1].b - blocks[-1].a if blocks else 0)
