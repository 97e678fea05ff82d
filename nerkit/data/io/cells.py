"""What the readers and the writers of tables agree on."""

import datetime
import json
import re
from dataclasses import dataclass
from typing import Any

from nerkit.data.io.problems import Place

Row = tuple[Place, list[Any]]
"""Where a row starts, and its cells."""

ENTITIES = "entities"
SUMMARY = "entity_summary"

# These are for a table of entities.
ENTITY_META = "entity_meta"
CONCEPT_COLUMNS = ("concepts", "concept_name", "concept_score", "other_concepts")
ID_SEPARATOR = "|"
ATTRIBUTE_PREFIX = "attribute_"
LONGEST_REPEATED = 1000
"""Such a table repeats some text in many rows. This bound keeps its size in step with the input's."""
CONTEXT = 200
"""A sentence that is too long to repeat is cut down to so many characters on each side of its entity."""

# These are for a table of predicted entities, which someone may review.
STATUS = "status"
STATUSES = ("accept", "review")
VERDICT = "verdict"
CORRECTED_LABEL = "corrected_label"
CORRECTED_CONCEPT = "corrected_concept"
SENTENCE_START = "sentence_start"

# Spreadsheets skip white space, and some take the full-width signs too. A cell that already has the
# apostrophe gets another, so that taking one away always gives the cell back.
_FORMULA = re.compile(r"'*([\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")


class IsoDate(str):
    """A cell's date. It is text in ``meta``, which must fit JSON, and a date again in a table."""


class IsoDatetime(str):
    """The same for a date with a time of day and no time zone."""


class FailedCell(str):
    """A workbook's cell that has no value. ``problem`` says which cell it is, and why."""

    problem: str

    @classmethod
    def at(cls, address: str, error: str | None) -> "FailedCell":
        """The cell that shows ``error`` or, without one, whose formula was never computed."""
        cell = cls(error or "=")
        content = f"the error {error}" if error else "a formula that was saved without its value"
        cell.problem = f"the cell {address} holds {content}"
        return cell


@dataclass(frozen=True)
class Header:
    """The names of a table's columns in order, and of those that hold the text and the id."""

    names: tuple[str, ...]
    text: str
    id: str | None


class OtherCells(dict[str, Any]):
    """The ``meta`` of a row's document. It carries the header, so that a writer can put the row together."""

    header: Header


def as_json_value(value: Any) -> Any:
    """A library's value of a cell, as JSON can hold it."""
    if value is None or type(value) in (str, int, float):
        return value
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars, which a data frame's cells may hold.
        return as_json_value(value.tolist())
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, dict):
        return {str(key): as_json_value(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [as_json_value(member) for member in value]
    if isinstance(value, datetime.datetime):
        return value.isoformat() if value.tzinfo else IsoDatetime(value.isoformat())
    if isinstance(value, datetime.date):
        return IsoDate(value.isoformat())
    return value.hex() if isinstance(value, bytes) else str(value)


def as_text(value: Any) -> str:
    """A cell as text. A whole number has no decimals, even from a column of floats."""
    if isinstance(value, str):
        return value
    if value is None or value != value:  # NaN is how pandas leaves a cell empty.
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


def column_letters(column: int) -> str:
    """Column 1 is A, and column 27 is AA."""
    rest, last = divmod(column - 1, 26)
    return (column_letters(rest) if rest else "") + chr(ord("A") + last)


def escape_formula(cell: str) -> str:
    """The cell with an apostrophe in front, if a spreadsheet would otherwise take it for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
