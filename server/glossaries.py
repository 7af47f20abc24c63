"""Which terms are for which pair."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path

from simul.errors import SimulError
from simul.files import TEXT_ENCODING, expecting_utf8
from simul.guidance.corrections import Pair
from simul.guidance.glossary import Glossary
from simul.guidance.glossary_file import MAX_BYTES, names_languages, parse_glossary, read_glossary
from simul.server.messages import SetGlossary

MAX_TERMS = 20_000  # of a room, for one language
log = logging.getLogger(__name__)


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
    try:
        named = [pair for pair in pairs if _has_header(text, pair)]
    except SimulError as error:
        raise SimulError(f"{path}: {error}") from None
    glossaries = {pair: read_glossary(path, _languages(pair)) for pair in named}
    if not glossaries:
        header = ",".join(dict.fromkeys(language for pair in pairs for language in _languages(pair)))
        raise SimulError(f"{path}: with several pairs, a header must name each column's language, as in {header}")
    if without := [pair for pair in pairs if pair not in glossaries]:
        log.warning("%s has no columns for %s, so it is not used there", path, ", ".join(without))
    return glossaries


def _has_header(text: str, pair: str) -> bool:
    return names_languages(text, _languages(pair))


def _languages(pair: str) -> tuple[str, str]:
    source, _, target = pair.partition("-")
    return source, target
