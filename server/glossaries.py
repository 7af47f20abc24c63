"""Which terms are for which pair, and a room's terms on top of the server's."""

import logging
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from pathlib import Path

from simul.errors import SimulError
from simul.files import TEXT_ENCODING, expecting_utf8
from simul.guidance.corrections import Pair
from simul.guidance.glossary import Glossary, Mention
from simul.guidance.glossary_file import EXCEL_HINT, HEADER_ROWS, MAX_BYTES, parse_glossary, read_glossary
from simul.server.messages import SetGlossary

MAX_TERMS = 20_000  # of a room, for one language
UNDETERMINED = "und"  # ISO 639's code for it
log = logging.getLogger(__name__)


class Overlay(Glossary):
    """Terms that win over those of a general glossary, unless it has a longer one. That glossary is not copied."""

    def __init__(self, terms: Iterable[Pair], general: Glossary) -> None:
        super().__init__(terms)
        self._general = general

    def _longest(self, words: Sequence[str], start: int) -> tuple[Mention | None, bool]:
        own, own_may_grow = super()._longest(words, start)
        general, general_may_grow = self._general._longest(words, start)
        longest = general if general and (not own or general.length > own.length) else own
        return longest, own_may_grow or general_may_grow


def room_terms(message: SetGlossary, pair: str, served: Iterable[str]) -> list[Pair]:
    if message.text is None:
        glossary = Glossary(message.terms or [])
    elif not _has_header(message.text, pair) and (meant := [p for p in served if _has_header(message.text, p)]):
        raise SimulError(f"the glossary's header has columns for {meant[0]}, but not for {pair}")
    else:
        glossary = parse_glossary(message.text, _languages(pair))
    if len(glossary) > MAX_TERMS:
        raise SimulError(f"a room's glossary may have {MAX_TERMS:,} terms at most")
    return list(glossary)


def read_for_pairs(path: str | Path, pairs: Collection[str]) -> dict[str, Glossary]:
    """The glossary of each pair whose languages the file's header names."""
    with expecting_utf8(path), Path(path).open(encoding=TEXT_ENCODING) as file:
        text = file.read(MAX_BYTES)
    glossaries = {pair: read_glossary(path, _languages(pair)) for pair in pairs if _has_header(text, pair)}
    if not glossaries:
        header = ",".join(dict.fromkeys(language for pair in pairs for language in _languages(pair)))
        raise SimulError(f"{path}: with several pairs, a header must name each column's language, as in {header}")
    if without := [pair for pair in pairs if pair not in glossaries]:
        log.warning("%s has no columns for %s, so it is not used there", path, ", ".join(without))
    return glossaries


def _has_header(text: str, pair: str) -> bool:
    """Whether a row names both languages: then it is a header for this pair, and a term if either is unknown."""
    source, target = _languages(pair)
    rows = (line for line in text.splitlines() if any(map(str.isalnum, line)) and not EXCEL_HINT.match(line))
    return any(
        _is_header(row, source, target)
        and not (_is_header(row, UNDETERMINED, target) or _is_header(row, source, UNDETERMINED))
        for row in islice(rows, HEADER_ROWS)
    )


def _is_header(row: str, source: str, target: str) -> bool:
    try:
        return not parse_glossary(row, (source, target))
    except SimulError:
        return False


def _languages(pair: str) -> tuple[str, str]:
    source, _, target = pair.partition("-")
    return source, target
