"""Glossaries as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Mapping
from pathlib import Path
from statistics import mode

from simul.errors import SimulError
from simul.files import TEXT_ENCODING, expecting_utf8
from simul.guidance.glossary import MAX_CHARACTERS, Glossary, Term

MAX_BYTES = 16 * 2**20
SEPARATORS = "\t;,|"  # on a tie the earlier wins, since terms hold commas far more often than tabs
EXCEL_HINT = re.compile(r'\A"?sep=(.)"?\s*$', re.IGNORECASE | re.MULTILINE)
SOURCE_NAMES = ("source", "src", "term", "original", "from", "begriff", "quelle", "ausgangssprache")
TARGET_NAMES = ("target", "tgt", "trg", "translation", "to", "übersetzung", "ziel", "zielsprache")
OWN_NAMES = {"de": ("deutsch",), "en": ("englisch", "anglais"), "fr": ("français",), "ro": ("română",)}
QUALIFIERS = ("term", "terms", "text", "word", "phrase", "language")
COMMON_LANGUAGES = ("en", "de", "fr", "ro", "es", "it", "pt", "nl", "pl", "ru", "zh", "ja")
LAST_LINE = "\0"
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
    rows = _table(text)
    first = min((next(n for n, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    source, target = first, first + 1
    for place, (_, cells) in enumerate(rows[:HEADER_ROWS]):
        if columns := _header(cells, languages):
            (source, target), rows, width = columns, rows[place + 1 :], len(cells)
            break
    else:
        width = max(target + 1, mode([len(cells) for _, cells in rows] or [0]))
        if titled := [row for row in rows[:HEADER_ROWS] if sum(map(bool, row[1])) > 1]:
            _check_languages(*titled[0], languages)
    _check_widths(rows, width)
    padded = ((line, cells + [""] * (1 + max(source, target))) for line, cells in rows)
    return Glossary(
        Term(cells[source], cells[target], line) for line, cells in padded if cells[source] or cells[target]
    )


def names_languages(text: str, languages: tuple[str, str]) -> bool:
    """Whether its header names both languages, and not just the columns' roles."""
    headers = ([_label(cell) for cell in cells] for _, cells in _table(text)[:HEADER_ROWS])
    return any(all(_columns(labels, _language_names(code)) for code in languages) for labels in headers)


def _table(text: str) -> Rows:
    """The rows that hold anything, split at the separator that divides most of them."""
    text = text.removeprefix("\ufeff")
    if hint := EXCEL_HINT.match(text):
        return _rows(text, hint[1])[1:]

    def divided(separator: str) -> int:
        return sum(separator in line for line in lines)

    lines = re.sub(r'"[^"\n]*"', "", text).splitlines()
    return _rows(text, max(SEPARATORS, key=divided))


def _rows(text: str, separator: str) -> Rows:
    # An unclosed quotation mark takes all that follows, and so the last line too.
    reader = csv.reader(io.StringIO(f"{text}\n{LAST_LINE}", None), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if cells == [LAST_LINE]:
                break
            if cells and (cells[-1].endswith(LAST_LINE) or any(separator in c and "\n" in c for c in cells[:2])):
                raise SimulError(f"line {line}: a quotation mark is not closed")
            if any(cells := [cell.strip() for cell in cells]):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise SimulError(f"line {line}: {error}") from None
    return rows


def _header(cells: list[str], languages: tuple[str, str]) -> tuple[int, int] | None:
    """The source's and the target's column, if this row names them."""
    labels = [_label(cell) for cell in cells]
    source, target = (
        _columns(labels, _language_names(language)) or _columns(labels, usual)
        for language, usual in zip(languages, (SOURCE_NAMES, TARGET_NAMES), strict=True)
    )
    if source and target and (others := [column for column in source if column != target[0]]):
        return others[0], target[0]
    return None


def _label(cell: str) -> str:
    """A heading without what only qualifies it: "Source term", "en-US" and "German (Germany)" have one word."""
    cell = re.sub(r"\(.*\)|(?<=^\w\w)[-_]\w\w$", "", cell[:MAX_CHARACTERS].casefold())
    words = re.findall(r"[^\W_]+", cell)
    return " ".join([word for word in words if word not in QUALIFIERS] or words[:1])


def _columns(labels: list[str], names: tuple[str, ...]) -> list[int]:
    return [column for column, label in enumerate(labels) if label in names]


def _language_names(code: str) -> tuple[str, ...]:
    import pycountry

    language = pycountry.languages.get(alpha_2=code)
    return code.lower(), *OWN_NAMES.get(code, ()), *([_label(language.name)] if language else [])


def _check_languages(line: int, cells: list[str], languages: tuple[str, str]) -> None:
    """A header for another pair would be taken for a term, and its words would be of the wrong language."""
    labels = {_label(cell) for cell in cells}
    named = {code for code in (*COMMON_LANGUAGES, *languages) if labels.intersection(_language_names(code))}
    if len(named) > 1:
        raise SimulError(f"line {line} names {' and '.join(sorted(named))}, but the pair is {'-'.join(languages)}")


def _check_widths(rows: Rows, width: int) -> None:
    """A row with more cells than the others has a separator inside a term, so its columns are not what they seem."""
    for line, cells in rows:
        if any(cells[width:]):
            raise SimulError(f"line {line} has more columns than the others; put quotation marks around its terms")
