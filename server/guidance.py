"""A room's edits for one pair, in the form that its streams follow. Making it is slow, and changes nothing."""

from collections.abc import Iterable
from typing import NamedTuple

from simul.decoding.engine import Engine
from simul.decoding.memorising import memorise
from simul.guidance.corrections import Pair
from simul.guidance.glossary import Glossary, Overlay
from simul.guidance.guide import Guide
from simul.guidance.table import Memory, Table
from simul.transcripts.words import split_words


class Guidance(NamedTuple):
    guide: Guide
    terms: list[Pair]
    memories: dict[Pair, list[Memory]]
    term_bytes: int = 0
    memory_bytes: int = 0

    @property
    def size(self) -> int:
        """In bytes, roughly."""
        return self.term_bytes + self.memory_bytes


def learn(engine: Engine, terms: list[Pair], corrections: Iterable[Pair], known: Guidance | None) -> Guidance:
    """What is `known` is not worked out again."""
    guidance = known or Guidance(engine.guide, [], {})
    if terms != guidance.terms:
        guidance = _with_terms(guidance, terms, engine.guide.glossary)
    if (pairs := list(corrections)) or guidance.memories:
        guidance = _with_corrections(guidance, pairs, engine)
    return guidance


def _with_terms(guidance: Guidance, terms: list[Pair], general: Glossary | None) -> Guidance:
    glossary = Overlay(terms, general) if terms and general else Glossary(terms) or general
    lengths = (len(split_words(source)) for source, _ in terms)
    size = sum(400 + words * (150 + 4 * words) for words in lengths)  # each beginning of a term is kept too
    return guidance._replace(guide=guidance.guide._replace(glossary=glossary), terms=terms, term_bytes=size)


def _with_corrections(guidance: Guidance, pairs: list[Pair], engine: Engine) -> Guidance:
    memories = {pair: guidance.memories.get(pair) or memorise(engine.context, [pair]) for pair in pairs}
    in_order = [memory for pair in pairs for memory in memories[pair]]
    guide = guidance.guide._replace(tables=(*engine.guide.tables, Table(in_order)))
    size = sum(memory.states.nbytes for memory in in_order) * 3 // 2  # the index has them again, in int8
    return guidance._replace(guide=guide, memories=memories, memory_bytes=size)
