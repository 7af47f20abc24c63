"""Taking a recogniser's tentative words for stable once they have stopped changing, and only once."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

import msgspec

# A word has settled when this many more have come without changing it. Full stops come and go for longer.
GROWTH, GROWTH_AFTER_STOP = 2, 3
MAX_ALIGNED = 100  # words after the first change; the rest are compared place by place
MAX_COMPARED = 40  # characters of a word
SMALL_REVISION, MAX_INSERTED = 3, 8  # words


class Word(msgspec.Struct, array_like=True):
    text: str
    followed_by: int = 0  # how many words came after it when it last changed
    taken: bool = False


class Settler(msgspec.Struct):
    """The words that the client has not called stable yet."""

    tentative: list[Word] = []
    withdrawn: list[str] = []  # the keys of words that were taken and then left out: they may be about to come back
    since_withdrawal: int = 0  # new stable words

    @property
    def waiting(self) -> list[str]:
        return [word.text for word in self.tentative if not word.taken]

    def revise(self, stable: Sequence[str], tentative: Sequence[str]) -> tuple[list[bool], list[str]]:
        """Whether each stable word has been taken already, and the tentative words that settle now."""
        if not (tentative or self.tentative or self.withdrawn):
            return [False] * len(stable), []
        texts = [*stable, *tentative]
        words = [Word(text, len(texts) - place) for place, text in enumerate(texts, 1)]
        left_out = _carry_over(self.tentative, words)
        self._welcome_back(words, len(stable))
        if left_out:
            self.withdrawn, self.since_withdrawal = [*map(_key, left_out), *self.withdrawn][:MAX_ALIGNED], 0
        self.tentative = words[len(stable) :]
        return [word.taken for word in words[: len(stable)]], self._take(self._settled())

    def flush(self) -> list[str]:
        return self._take(len(self.tentative))

    def _settled(self) -> int:
        for place, word in enumerate(self.tentative):
            growth = len(self.tentative) - 1 - place - word.followed_by
            if not word.taken and growth < (GROWTH_AFTER_STOP if word.text[-1] in ".?!。" else GROWTH):
                return place
        return len(self.tentative)

    def _take(self, count: int) -> list[str]:
        new = [word for word in self.tentative[:count] if not word.taken]
        for word in new:
            word.taken, self.withdrawn = True, []
        return [word.text for word in new]

    def _welcome_back(self, words: list[Word], stable: int) -> None:
        """Only the very same words count: the first of them in its place, or two in a row."""
        new = [word for word in words if not word.taken][: len(self.withdrawn) + SMALL_REVISION]
        matcher = SequenceMatcher(None, self.withdrawn, [_key(word) for word in new], autojunk=False)
        returned = 0
        for old_start, new_start, size in matcher.get_matching_blocks():
            if size >= 2 or (size and old_start == new_start == 0):
                returned = old_start + size
                for word in new[new_start : new_start + size]:
                    word.taken = True
        self.since_withdrawal += sum(not word.taken for word in words[:stable])
        self.withdrawn = self.withdrawn[returned:] if self.since_withdrawal <= SMALL_REVISION else []


def _carry_over(old: list[Word], new: list[Word]) -> list[Word]:
    """Give the new words what is known of the old ones that they stand for. Returns the taken ones left over."""
    left_out, old_end, new_end = [], 0, 0
    for old_start, new_start, size in _matches([_key(word) for word in old], [_key(word) for word in new]):
        before, after = old[old_end:old_start], new[new_end:new_start]
        if before and (len(after) <= min(len(before), SMALL_REVISION) or _alike(before, after)):
            for place, now in enumerate(after):
                now.taken = before[place * len(before) // len(after)].taken
        old_end, new_end = old_start + size, new_start + size
        for was, now in zip(old[old_start:old_end], new[new_start:new_end], strict=True):
            now.taken = was.taken
            if was.text == now.text:
                now.followed_by = min(was.followed_by, now.followed_by)
    # With no later word to go by, only what looks like a revision counts as one: the rest would be lost.
    for was, now in zip_longest(old[old_end:], new[new_end : new_end + len(old) - old_end]):
        if was.taken and now and _alike([was], [now]):
            now.taken = True
        elif was.taken:
            left_out.append(was)
    return left_out


def _matches(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """What both begin with is matched first, or a repeated phrase might be matched with its repetition."""
    shared = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    old = old[shared : shared + MAX_ALIGNED]
    new = new[shared : shared + len(old) + MAX_INSERTED]  # a match far beyond is a later use of the same word
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    # One word by itself proves nothing once several new ones have come before it.
    sound = [(a, b, size) for a, b, size in blocks if size > 1 or (size and b - a <= 1)]
    return [(0, 0, shared)] + [(a + shared, b + shared, size) for a, b, size in sound]


def _key(word: Word) -> str:
    return "".join(filter(str.isalnum, word.text[:MAX_COMPARED].casefold()))


def _alike(old: list[Word], new: list[Word]) -> bool:
    """A number may have been given in words before."""
    before, after = ("".join(map(_key, words)) for words in (old, new))
    return (after.isdigit() and before.isalpha()) or SequenceMatcher(None, before, after).ratio() >= 0.6
