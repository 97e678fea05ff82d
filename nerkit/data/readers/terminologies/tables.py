"""Concepts from the rows of a table, whichever file holds it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nerkit.data.io.cells import FailedCell, Row, as_json_value, as_text
from nerkit.data.io.literals import parse_nested
from nerkit.data.io.problems import DataError, Place, excerpt, option_for
from nerkit.data.readers.rows.body import rows_below
from nerkit.data.readers.rows.head import Head, is_empty, plain_name
from nerkit.data.readers.terminologies.columns import COLUMN_OPTIONS, TERM_NAME, TermColumns, term_columns_of
from nerkit.data.readers.terminologies.concept import Concept

TABLE_OPTIONS = (*COLUMN_OPTIONS, "separator")

# What has a comma or a semicolon that divides nothing: t(9;22) and 1,2-dioxane.
_WITHIN_A_NAME = r"\([^()]*\)|\[[^\[\]]*\]|\d,\d"
_QUOTED_LIST = re.compile(r"""\[\s*(["'].*["']\s*,?\s*)?\]""", re.DOTALL)
_PLURAL_NAME = re.compile(r"(.+ )?(synonym|aliase|variant|abbreviation|acronym|name|term|label)\(?s\)?")
# A few terms have a comma or a semicolon of their own. If this share has one, it may be a separator.
_DOUBTFUL_SHARE = 0.2
# What programs write in a cell that has no value.
_NO_VALUE = ("-", "nan", "NaN", "null", "NULL", "None", "N/A", "n/a", "NA", "\\N")


def read_rows(head: Head, rest: Iterator[Row], options: Mapping[str, Any]) -> Iterator[Concept]:
    """A concept for each row.

    Args:
        head: The start of the table.
        rest: The rows after that.
        options: Any of `TABLE_OPTIONS`, and ``header_row`` unless the header was detected.
    """
    columns = term_columns_of(head, options)
    rows = [(place, cells) for place, cells in rows_below(head, rest) if not is_empty(cells)]
    # A separator that the user gives is that of the synonyms, where they have columns of their own.
    given_for = (columns.synonyms or [columns.term]) if "separator" in options else []
    separators = {
        column: options["separator"]
        if column in given_for
        else _evident_separators(head, rows, column, columns)
        for column in (columns.term, *columns.synonyms)
    }
    retired = []
    for place, cells in rows:
        with place:
            if _is_retired(cells, columns):
                retired.append((place, cells[columns.term]))
                continue
            names = split_names(cells[columns.term], separators[columns.term])
            for column in columns.synonyms:
                if cells[column] not in _NO_VALUE:
                    names += split_names(cells[column], separators[column])
            # A bare "#" ends a block of comments, and Markdown has a row of hyphens under its header.
            if any(name.strip("#-:") for name in names):
                yield from _concepts(names, cells, columns)
            else:
                place.warn("row without a term", "this row has no term, and is not read.")
    if retired:
        place, term = retired[0]
        place.warn(
            "obsolete rows left out",
            f"{len(retired):,} row(s) that are marked obsolete or inactive, such as {excerpt(term)}, are "
            "left out. To keep them, rename the column that marks them.",
        )


def _is_retired(cells: Sequence[Any], columns: TermColumns) -> bool:
    if columns.obsolete is not None and _text(cells[columns.obsolete]).lower() in ("true", "yes", "y", "1"):
        return True
    return columns.active is not None and _text(cells[columns.active]).lower() in ("false", "no", "n", "0")


def _concepts(names: list[str], cells: Sequence[Any], columns: TermColumns) -> Iterator[Concept]:
    label = None if columns.label is None else _text(cells[columns.label])
    if label == "":
        raise ValueError(f"the term {excerpt(names[0])} has no label. Give it one, or add --skip-broken")
    concept_id = None if columns.concept is None else _text(cells[columns.concept]) or None
    if isinstance(cells[columns.term], list) and concept_id is None and not columns.synonyms:
        # As in {"label": "Drug", "terms": [...]}, where nothing says that the terms mean the same.
        yield from (Concept((name,), None, label) for name in names)
    else:
        yield Concept(tuple(names), concept_id, label)


def split_names(cell: Any, separators: str | None) -> list[str]:
    """The names in a cell, which is a list of them, or text with any of these characters between them."""
    if isinstance(cell, str) and _QUOTED_LIST.fullmatch(cell.strip()):
        cell = parse_nested(cell)
    if isinstance(cell, list):
        return list(filter(None, map(_name_in, cell)))
    text = _text(cell)
    if not separators or not any(separator in text for separator in separators):
        return [text] if text else []
    kept_whole = "(?!)" if separators.strip() == "|" else _WITHIN_A_NAME
    pieces = re.findall(rf"(?:{kept_whole}|[^{re.escape(separators)}])+", text)
    return list(filter(None, map(str.strip, pieces)))


def _name_in(member: Any) -> str:
    """A member of a list of names may be an object, as in ``{"name": "pyrexia", "type": "exact"}``."""
    if isinstance(member, dict):
        keys = [key for key in member if key in ("val", "value") or TERM_NAME.fullmatch(plain_name(key))]
        return _text(member[keys[0]] if keys else member)
    return _text(member)


def _evident_separators(head: Head, rows: Sequence[Row], column: int, columns: TermColumns) -> str:
    """The characters between the names in a column's cells. It asks where they could belong to a name."""
    is_plural = column in head.named(_PLURAL_NAME)
    holds_synonyms = column != columns.term
    texts = [
        (place, cells[column])
        for place, cells in rows
        if isinstance(cells[column], str) and not _QUOTED_LIST.fullmatch(cells[column].strip())
    ]

    def divided_by(separator: str) -> list[tuple[Place, str]]:
        return [
            (place, text)
            for place, text in texts
            if separator in text and len(split_names(text, separator)) > 1
        ]

    line_break = "\n" if is_plural else ""
    if any("|" in text for _, text in texts):
        return "|" + line_break
    separator, doubtful = ";", divided_by(";")
    if is_plural and doubtful:
        return ";\n"
    if columns.synonyms and not holds_synonyms:
        # Beside its synonyms, a term is one name, and the option ``separator`` is theirs.
        return line_break
    has_lines = is_plural and divided_by("\n")
    if (is_plural or holds_synonyms) and not doubtful and not has_lines:
        separator, doubtful = ",", divided_by(",")
    is_common = len(doubtful) > _DOUBTFUL_SHARE * sum(bool(text.strip()) for _, text in texts)
    if is_common or (doubtful and holds_synonyms):
        place, text = doubtful[0]
        # The answer holds for every column of synonyms, so it must keep the bars that divide another.
        others = (cells[other] for _, cells in rows for other in columns.synonyms)
        bar = "|" if any(isinstance(cell, str) and "|" in cell for cell in others) else ""
        raise DataError(
            f"it is not clear whether {excerpt(text)} is one name or several. Add "
            f"--option 'separator={separator}{bar}' for several, or {option_for('separator', bar or 'null')} "
            "for one.",
            place,
        )
    return line_break


def _text(cell: object) -> str:
    if isinstance(cell, FailedCell):
        raise ValueError(f"{cell.problem}. Mend it, or add --skip-broken")
    if isinstance(cell, list | dict):
        raise ValueError(
            f"{excerpt(cell)} holds several values where one belongs. Give each a row of its own"
        )
    return (cell.decode() if isinstance(cell, bytes) else as_text(as_json_value(cell))).strip()
