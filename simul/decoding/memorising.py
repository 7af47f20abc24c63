"""Turning corrected translations into memories, with one pass of the model over each."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, batched, pairwise

import numpy as np

from simul.decoding import passes
from simul.decoding.context import Context
from simul.decoding.sentence import Sentence
from simul.errors import SimulError
from simul.guidance.choice import Moment
from simul.guidance.corrections import Pair
from simul.guidance.table import Memory, gist
from simul.model.tokenizer import Tokenizer
from simul.transcripts.segmentation import MARKS, ends_sentence
from simul.transcripts.words import split_words

MAX_WORDS, MAX_CHARACTERS = 400, 4000
BATCH = 16  # sentences: live streams wait for the engine meanwhile
FIRST_SPELLING = 900  # far from the numbers of the source's stand-ins


def check_correction(source: str, translation: str) -> None:
    if not (source.strip() and translation.strip()):
        raise SimulError("a correction needs both a source and a translation")
    for text in source, translation:
        if len(text) > MAX_CHARACTERS or len(split_words(text)) > MAX_WORDS:
            raise SimulError(f"a correction may have {MAX_WORDS} words and {MAX_CHARACTERS:,} characters on each side")


def memorise(context: Context, pairs: Sequence[Pair]) -> list[Memory]:
    """A memory for each sentence, in order. It is safe to call beside running streams."""
    found = {number: _memory(*replayed) for number, *replayed in replay(context, pairs)}
    return [found[number] for number in sorted(found)]


def replay(context: Context, pairs: Sequence[Pair]) -> Iterator[tuple[int, Sentence, list[int], list[Moment]]]:
    """Each sentence's number, state and corrected tokens, and the moment before each token; shortest first."""
    tokenizer = context.model.tokenizer
    sentences = [sentence for pair in pairs for sentence in _sentences(pair, context.model.pack.languages)]
    for batch in batched(sorted(enumerate(sentences), key=lambda item: len(item[1][1])), BATCH, strict=False):
        heard, targets = [Sentence(context, window=0) for _ in batch], []
        for sentence, (_, (source, target)) in zip(heard, batch, strict=True):
            sentence.hear(source, complete=True)
            sentence.copies.originals = spellings = {}
            targets.append([*_spelled(target, tokenizer, spellings), context.model.config.end_token])
        with context.lock:
            for sentence in heard:
                sentence.source_rows.reserve(len(sentence.source) + 1)
                sentence.target_rows.reserve(1)  # the graph wants its tables, even with no past
            passes.encode(context, heard)
        runs = [[context.model.config.start_token, *target[:-1]] for target in targets]
        decoded = passes.run_decoder(context, heard, runs, [0] * len(runs))
        firsts = accumulate(map(len, runs), initial=0)
        for place, (sentence, target, first) in enumerate(zip(heard, targets, firsts, strict=False)):
            moment = partial(passes.moment, sentence, decoded, place)
            yield batch[place][0], sentence, target, [moment(n, first + n, target[:n]) for n in range(len(target))]


def _memory(sentence: Sentence, tokens: list[int], moments: list[Moment]) -> Memory:
    attended = np.array([moment.attention.argmax() for moment in moments])
    words_up_to = np.cumsum([bool(gist([word])) for word in sentence.words])
    needs = np.maximum.accumulate(words_up_to[np.array(sentence.word_numbers)[attended].clip(0)])
    spellings = sentence.copies.originals
    anchors = np.full(len(tokens), -1) if spellings else np.array(sentence.source)[attended]
    states = np.stack([moment.state for moment in moments]).astype(np.float16)
    return Memory(gist(sentence.words), spellings, np.array(tokens), needs, anchors, states)


def _spelled(words: list[str], tokenizer: Tokenizer, spellings: dict[str, str]) -> Iterator[int]:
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
    spans = zip(pairwise([0, *ends, len(source)]), pairwise([*cuts, len(target)]), strict=True)
    for (start, end), (first, last) in spans:
        if first < last and gist(source[start:end]):
            yield source[start:end], target[first:last]
