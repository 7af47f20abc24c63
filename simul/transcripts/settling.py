"""Taking a recogniser's tentative words for stable once they have stopped changing, and only once."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import msgspec

# A word has settled when this many more have come without changing it. Full stops come and go for longer.
GROWTH, GROWTH_AFTER_STOP = 3, 5
MAX_TENTATIVE = 100  # words; any further ones are not looked at until these are stable
MAX_COMPARED = 40  # characters of a word
SMALL_REVISION = 3  # words


class Word(msgspec.Struct, array_like=True):
    text: str
    followed_by: int = 0  # how many words came after it when it last changed
    taken: bool = False


class Settler(msgspec.Struct):
    """The words that the client has not called stable yet."""

    tentative: list[Word] = []
    withdrawn: list[Word] = []  # taken, and then left out: they may be about to come back

    @property
    def waiting(self) -> list[str]:
        return [word.text for word in self.tentative if not word.taken]

    def revise(self, stable: Sequence[str], tentative: Sequence[str]) -> tuple[list[bool], list[str]]:
        """Whether each stable word has been taken already, and the tentative words that settle now."""
        if not (tentative or self.tentative or self.withdrawn):
            return [False] * len(stable), []
        texts = [*stable, *tentative[:MAX_TENTATIVE]]
        words = [Word(text, len(texts) - place) for place, text in enumerate(texts, 1)]
        self.withdrawn = _carry_over(self.tentative + self.withdrawn, words[: 2 * MAX_TENTATIVE], len(stable))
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


def _carry_over(old: list[Word], new: list[Word], stable: int) -> list[Word]:
    """Give the new words what is known of the old ones that they stand for. Returns the taken ones left over."""
    old_keys, new_keys = [_key(word) for word in old], [_key(word) for word in new]
    for kind, old_start, old_end, new_start, new_end in _differences(old_keys, new_keys):
        before, after = old[old_start:old_end], new[new_start:new_end]
        if kind == "equal":
            for was, now in zip(before, after, strict=True):
                now.taken = was.taken
                if was.text == now.text:
                    now.followed_by = min(was.followed_by, now.followed_by)
        elif old_end == len(old):
            return _carry_tail(before, after, stable - new_start)
        elif before and (len(after) <= SMALL_REVISION or _alike(before, after)):
            for place, now in enumerate(after):
                now.taken = before[place * len(before) // len(after)].taken
    return []


def _differences(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    """What both begin with is matched first, or a repeated phrase might be matched with its repetition."""
    shared = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    # A match far beyond the old words is a later use of the same word.
    rest = SequenceMatcher(None, old[shared:], new[shared : len(old) + SMALL_REVISION], autojunk=False).get_opcodes()
    return [("equal", 0, shared, 0, shared)] + [
        (kind, a + shared, b + shared, c + shared, d + shared) for kind, a, b, c, d in rest
    ]


def _carry_tail(old: list[Word], new: list[Word], stable: int) -> list[Word]:
    """With no later word to go by, only what looks like a revision counts as one: the rest would be lost."""
    displaced = []  # by a tentative word, which may give way again
    for place, (was, now) in enumerate(zip(old, new, strict=False)):
        now.taken = was.taken and _alike([was], [now])
        displaced += [was] * (place >= stable and not now.taken)
    return [word for word in displaced + old[len(new) :] if word.taken][:MAX_TENTATIVE]


def _key(word: Word) -> str:
    return "".join(filter(str.isalnum, word.text[:MAX_COMPARED].casefold()))


def _alike(old: list[Word], new: list[Word]) -> bool:
    return SequenceMatcher(None, "".join(map(_key, old)), "".join(map(_key, new))).ratio() >= 0.6
