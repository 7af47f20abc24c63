"""Glossaries as spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from simul.errors import SimulError
from simul.files import TEXT_ENCODING, expecting_utf8
from simul.guidance.glossary import Glossary, Term

MAX_BYTES = 16 * 2**20
SEPARATORS = "\t;,|"  # on a tie the earlier wins, since terms hold commas far more often than tabs
EXCEL_HINT = re.compile(r'\A"?sep=(.)"?\s*$', re.IGNORECASE | re.MULTILINE)
SOURCE_NAMES = ("source", "src", "term", "original", "from", "begriff", "quelle", "ausgangssprache")
TARGET_NAMES = ("target", "tgt", "trg", "translation", "to", "übersetzung", "ziel", "zielsprache")
OWN_NAMES = {"de": ("deutsch",), "en": ("englisch", "anglais"), "fr": ("français",), "ro": ("română",)}
HEADER_ROWS = 10  # how far down a header may be, under titles

type Rows = list[tuple[int, list[str]]]  # with their line numbers
type GlossarySource = Glossary | str | Path | Mapping[str, str]


def as_glossary(source: GlossarySource, languages: tuple[str, str]) -> Glossary:
    """From a file's path, or a mapping of terms to their translations."""
    if isinstance(source, Glossary):
        return source
    return Glossary(source.items()) if isinstance(source, Mapping) else read_glossary(source, languages)


def read_glossary(path: str | Path, languages: tuple[str, str]) -> Glossary:
    if Path(path).stat().st_size > MAX_BYTES:
        raise SimulError(f"{path} is too large for a glossary, which may have {MAX_BYTES // 2**20} MB")
    with expecting_utf8(path):
        text = Path(path).read_text(TEXT_ENCODING)
    try:
        if not (glossary := parse_glossary(text, languages)):
            raise SimulError("there are no terms")
    except SimulError as error:
        raise SimulError(f"{path}: {error}") from None
    return glossary


def parse_glossary(text: str, languages: tuple[str, str]) -> Glossary:
    """Without a header, the first two columns are the source and the target."""
    rows = _table(text.removeprefix("\ufeff"))
    first = min((next(n for n, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    source, target = first, first + 1
    for place, (_, cells) in enumerate(rows[:HEADER_ROWS]):
        if columns := _header(cells, languages):
            (source, target), rows = columns, rows[place + 1 :]
            break
    else:
        _check_widths(rows, target + 1)
    padded = ((line, cells + [""] * (1 + max(source, target))) for line, cells in rows)
    return Glossary(
        Term(cells[source], cells[target], line) for line, cells in padded if cells[source] or cells[target]
    )


def _table(text: str) -> Rows:
    """The rows that hold anything, split at the separator that divides most of them."""
    if hint := EXCEL_HINT.match(text):
        return _rows(text, hint[1])[1:]

    def divided(separator: str) -> int:
        return sum(separator in line for line in lines)

    lines = re.sub(r'"[^"\n]*"', "", text).splitlines()
    return _rows(text, max(SEPARATORS, key=divided))


def _rows(text: str, separator: str) -> Rows:
    reader, rows, line = csv.reader(io.StringIO(text, None), delimiter=separator, skipinitialspace=True), [], 1
    try:
        for cells in reader:
            if any(cell.count("\n") > 1 or (separator in cell and "\n" in cell) for cell in cells[:2]):
                raise SimulError(f"line {line}: a quotation mark is not closed")
            if any(cells := [cell.strip() for cell in cells]):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise SimulError(f"line {line}: {error}") from None
    return rows


def _header(cells: list[str], languages: tuple[str, str]) -> tuple[int, int] | None:
    """The source's and the target's column, if this row names them."""
    labels = [re.split(r"[\W_]+", cell.casefold(), maxsplit=3) for cell in cells]
    if sum(map(bool, cells)) < 2:
        return None
    source, target = (
        _column(labels, _language_names(language)) or _column(labels, usual)
        for language, usual in zip(languages, (SOURCE_NAMES, TARGET_NAMES), strict=True)
    )
    if source and target and (others := [column for column in source if column != target[0]]):
        return others[0], target[0]
    return None


def _column(labels: list[list[str]], names: tuple[str, ...]) -> list[int]:
    return [column for column, words in enumerate(labels) if len(words) < 4 and words[0] in names]


def _language_names(code: str) -> tuple[str, ...]:
    import pycountry

    language = pycountry.languages.get(alpha_2=code)
    return code.lower(), *OWN_NAMES.get(code, ()), *([language.name.casefold()] if language else [])


def _check_widths(rows: Rows, used: int) -> None:
    """A row with more cells than the others has a separator inside a term, so its columns are not what they seem."""
    usual = max(used, *(width for width, _ in Counter(len(cells) for _, cells in rows).most_common(1)), 0)
    for line, cells in rows:
        if any(cells[usual:]):
            raise SimulError(f"line {line} has more columns than the others; put quotation marks around its terms")
