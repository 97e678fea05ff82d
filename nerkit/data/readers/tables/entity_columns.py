"""Which column of a table of documents holds the entities, and reading its cells."""

import re
from typing import Any

from nerkit.data.io.problems import DataError, Place, excerpt, option_choices, option_for
from nerkit.data.io.tables.cells import ENTITIES, Row
from nerkit.data.readers.tables.columns import USE_KB_SCHEMA
from nerkit.data.readers.tables.head import Head, plain_name
from nerkit.data.readers.tables.spans import are_labelled_as_entities, has_offsets, spans_in

NO_COLUMN = "none"
"""The value of ``entities_column`` that reads the texts as unannotated."""

_ENTITIES_NAME = re.compile(r"entities|spans|annotations|labels?|ner")
# These show entities only where the cells hold spans with labels: a tweet's mentions have none.
_LIKELY_NAME = re.compile(rf"((gold|named|ner|entity) )?({_ENTITIES_NAME.pattern}|mentions|ents)")
_MISSING = re.compile(r"(?i)\s*(nan|none|null|na|n/a|<na>|-)?\s*")


def entities_column_of(head: Head, name: str | None, text_column: int, is_any_wanted: bool) -> int | None:
    """The column that the user named, or whose first cells hold entities, or that is named so.

    Unless ``is_any_wanted``, only a column named ``entities`` is found.
    """
    names = head.names
    if name is not None:
        is_none = name.lower() == NO_COLUMN and name not in names
        return None if is_none else head.find(name, "entities_column")
    named = [column for column, name in enumerate(names) if plain_name(name) == ENTITIES]
    columns = [c for c in (range(len(names)) if is_any_wanted else named) if c != text_column]
    cells = {c: [spans_in(cell) for cell in head.values(c) if not is_missing(cell)] for c in columns}
    filled = [c for c in columns if any(_holds_entities(cell, names[c]) for cell in head.values(c))]
    if len(filled) > 1 and not set(named) & set(filled):
        choices = option_choices("entities_column", [names[column] for column in filled])
        raise DataError(f"several columns hold entities. Choose one with {choices}.", head.place)
    if filled:
        return min(filled, key=lambda column: column not in named)
    # Its cells are then broken records, which is better than annotations that are silently not read.
    for column in head.named(_ENTITIES_NAME) if is_any_wanted else ():
        if any(map(has_offsets, head.values(column))):
            return column
    # A column that shows only empty lists, or nothing, has only its name to go by.
    unfilled = [column for column in head.named(_ENTITIES_NAME) if None not in cells.get(column, [None])]
    return next((column for column in unfilled if cells[column] or column in named), None)


def entities_column_in_row(head: Head, row: Row, undecided: list[int]) -> int | None:
    """The column of this row's entities. One with other spans is reported, and leaves ``undecided``."""
    place, cells = row
    for column in [column for column in undecided if spans_in(cells[column])]:
        name = head.names[column]
        if _holds_entities(cells[column], name):
            return column
        undecided.remove(column)
        place.warn(
            "spans that are not read as entities",
            f"'{name}' holds spans, and is kept as an ordinary column. If they are entities, add "
            f"{option_for('entities_column', name)}.",
        )
    return None


def _holds_entities(cell: Any, column_name: str) -> bool:
    if not spans_in(cell):
        return False
    return bool(_LIKELY_NAME.fullmatch(plain_name(column_name))) or are_labelled_as_entities(cell)


def is_missing(cell: Any) -> bool:
    """Whether a cell is empty, or holds what a library writes for a missing value."""
    return cell is None or (isinstance(cell, str | float) and bool(_MISSING.fullmatch(str(cell))))


def entities_in(cell: Any, column_name: str, is_our_output: bool) -> list[dict[str, Any]] | None:
    """The entities of a cell. Other programs may list what lies between them too, under the label ``O``."""
    if is_missing(cell):
        return None
    entities = spans_in(cell)
    if entities is None:
        raise ValueError(
            f"'{column_name}' holds {excerpt(cell)} where a list of entities belongs, each with a start, an "
            "end and a label. Mend the cell, or leave the row out with --skip-broken"
        )
    return [entity for entity in entities if is_our_output or entity["label"] != "O"]


def with_other_readings(error: Exception, head: Head, text_column: int, place: Place) -> DataError:
    """The error of a row's entities, with what else the user can do about the whole table."""
    message = error.message if isinstance(error, DataError) else f"{error}."
    if "title" in head.names and head.names[text_column] == "abstract":
        message += f" The offsets may count the title too, so join it to the abstract. {USE_KB_SCHEMA}"
    advice = option_for("entities_column", NO_COLUMN)
    return DataError(f"{message} To read only the texts, add {advice}.", place)
