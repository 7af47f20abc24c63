"""Finding the sentences of a recogniser's transcript, when only their translations are given."""

from collections import Counter
from itertools import accumulate, pairwise

from simul.decoding.engine import Engine
from simul.evaluation.alignment import align
from simul.evaluation.talks import Talk, stamp_words, stream_talks
from simul.transcripts.words import split_words


def locate_references(engine: Engine, words: list[str], references: list[str]) -> Talk:
    """Which words each reference translates, going by a translation of whole segments: no policy has a say in it."""
    (updates,) = stream_talks(engine, lambda observations, masks: masks.argmax(1), 0, [words])
    # A segment's source may have gained punctuation, so only spoken words are counted.
    spoken = [*(number for number, word in enumerate(words) if _is_spoken(word)), len(words)]
    lengths = (sum(map(_is_spoken, split_words(update.source))) for update in updates if update.end)
    bounds = list(accumulate(lengths, initial=0))
    output, segments = stamp_words((update.stable, update.segment) for update in updates)
    origins = [  # each word of the output is as far into its segment as the source word that it stands for
        spoken[bounds[segment] + (bounds[segment + 1] - bounds[segment]) * place // count]
        for segment, count in Counter(segments).items()
        for place in range(count)
    ]
    origins = [0, *origins[1:], len(words)]
    starts = [origins[share.start] for share in align(output, references)]
    return Talk([words[start:end] for start, end in pairwise([*starts, len(words)])], references)


def _is_spoken(word: str) -> bool:
    return any(map(str.isalnum, word))
