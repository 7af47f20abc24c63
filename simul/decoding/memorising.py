"""Turning corrected translations into memories, with one pass of the model over each."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, batched, pairwise
from typing import NamedTuple

import numpy as np

from simul.decoding import passes
from simul.decoding.context import Context
from simul.decoding.sentence import Sentence
from simul.errors import SimulError
from simul.guidance.choice import Moment
from simul.guidance.corrections import Pair
from simul.guidance.recall import RECOGNISED
from simul.guidance.table import Memory, gist
from simul.model.tokenizer import Tokenizer
from simul.transcripts.segmentation import MARKS, ends_sentence
from simul.transcripts.words import split_words

MAX_WORDS, MAX_CHARACTERS = 400, 4000
BATCH = 16  # sentences: live streams wait for the engine meanwhile
KNOWN = 0.05
FIRST_SPELLING = 900  # far from the numbers of the source's stand-ins


def check_correction(source: str, translation: str) -> None:
    if not (source.strip() and translation.strip()):
        raise SimulError("a correction needs both a source and a translation")
    for text in source, translation:
        if len(text) > MAX_CHARACTERS or len(split_words(text)) > MAX_WORDS:
            raise SimulError(f"a correction may have {MAX_WORDS} words and {MAX_CHARACTERS:,} characters on each side")


class Replayed(NamedTuple):
    number: int  # among the sentences of all the pairs
    sentence: Sentence
    tokens: list[int]  # of its correction
    spellings: dict[str, str]
    moments: list[Moment]  # before each token


def memorise(context: Context, pairs: Sequence[Pair]) -> list[Memory]:
    """A memory for each sentence, in order. It is safe to call beside running streams."""
    found = {replayed.number: _memory(replayed) for replayed in replay(context, pairs)}
    return [found[number] for number in sorted(found)]


def knows(context: Context, source: str, target: str) -> bool:
    """Whether this is a likely translation of a term that is heard by itself."""
    for _, _, tokens, _, moments in replay(context, [(source, target)]):
        return math.prod(moment.probability(token) for moment, token in zip(moments, tokens[:-1], strict=False)) > KNOWN
    return False


def replay(context: Context, pairs: Sequence[Pair]) -> Iterator[Replayed]:
    """What the model makes of each corrected sentence, from the shortest."""
    sentences = [sentence for pair in pairs for sentence in _sentences(pair, context.model.pack.languages)]
    for batch in batched(sorted(enumerate(sentences), key=lambda item: len(item[1][1])), BATCH, strict=False):
        items = [_prepared(context, number, *sentence) for number, sentence in batch]
        runs = [item.tokens for item in items]
        decoded = passes.run_given(context, [item.sentence for item in items], runs)
        for place, (item, first) in enumerate(zip(items, accumulate(map(len, runs), initial=0), strict=False)):
            moment = partial(passes.moment, item.sentence, decoded, place)
            yield item._replace(moments=[moment(n, first + n, item.tokens[:n]) for n in range(len(item.tokens))])


def _prepared(context: Context, number: int, source: list[str], target: list[str]) -> Replayed:
    sentence, spellings = Sentence(context, window=0), dict[str, str]()
    sentence.hear(source, complete=True)
    tokens = [*spelled(target, context.model.tokenizer, spellings), context.model.config.end_token]
    return Replayed(number, sentence, tokens, spellings, [])


def _memory(replayed: Replayed) -> Memory:
    _, sentence, tokens, spellings, moments = replayed
    attended = np.array([moment.attention.argmax() for moment in moments])
    words_up_to = np.cumsum([bool(gist([word])) for word in sentence.words])
    needs = np.maximum.accumulate(words_up_to[np.array(sentence.word_numbers)[attended].clip(0)])
    has_stand_ins = spellings or sentence.copies.originals  # which mean something else in another sentence
    anchors = np.full(len(tokens), -1) if has_stand_ins else np.array(sentence.source)[attended]
    states = np.stack([moment.state for moment in moments]).astype(np.float16)
    return Memory(gist(sentence.words), spellings, np.array(tokens), needs, anchors, states)


def spelled(words: list[str], tokenizer: Tokenizer, spellings: dict[str, str]) -> Iterator[int]:
    for word in words:
        if not tokenizer.spells(word):
            spellings[name := f"X{FIRST_SPELLING + len(spellings)}"] = word
            word = name
        yield from tokenizer.encode_target(word)


def _sentences(pair: Pair, languages: tuple[str, str]) -> Iterator[tuple[list[str], list[str]]]:
    """The model hears one sentence at a time, so the translation is cut where the source is."""
    source, target = split_words(pair[0]), pair[1].split()
    ends = [count for count, word in enumerate(source[:-1], 1) if ends_sentence(word, languages[0])]
    cuts = [0]

    def badness(cut: int, ideal: float) -> float:
        word = target[cut - 1]
        return abs(cut - ideal) + (0 if ends_sentence(word, languages[1]) else 5 if word[-1] in MARKS else 9)

    for end in ends:
        ideal = end * len(target) / len(source)
        cuts.append(min(range(cuts[-1] + 1, len(target)), key=partial(badness, ideal=ideal), default=len(target)))
    if len(target) in cuts:
        return
    spans = zip(pairwise([0, *ends, len(source)]), pairwise([*cuts, len(target)]), strict=True)
    is_clean = all(ends_sentence(target[cut - 1], languages[1]) for cut in cuts[1:])
    parts = [(source[start:end], target[first:last]) for (start, end), (first, last) in spans]
    # A short sentence will be said again by itself, and must not get half of a longer one as its translation.
    if is_clean or all(len(words) >= RECOGNISED for words, _ in parts):
        yield from (part for part in parts if gist(part[0]))
