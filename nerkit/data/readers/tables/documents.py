"""Tables in which a row is a document."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from nerkit.data.document import Document
from nerkit.data.io.offsets import OffsetUnit
from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.io.tables.cells import (
    ENTITIES,
    SUMMARY,
    Header,
    OtherCells,
    Row,
    as_json_value,
    as_text,
    unescape_formula,
)
from nerkit.data.io.tables.literals import parse_nested
from nerkit.data.readers.tables.head import Head, is_empty, option_for, plain_name
from nerkit.data.readers.tables.spans import has_offsets, spans_in
from nerkit.data.records import from_record

_TOTAL = re.compile(r"\s*(grand |sub-?)?(totals?|sum)\s*:?\s*", re.IGNORECASE)
_ENTITIES_NAME = re.compile(r"entities|spans|annotations|labels?|ner")
_MISSING = re.compile(r"(?i)\s*(nan|none|null|na|n/a|<na>|-)?\s*")


@dataclass(frozen=True)
class RowLayout:
    """How a row holds its document.

    Args:
        text: The position of the text.
        id: The position of the id, if there is one.
        entities: The position of the entities, where the user named it.
        finds_entities: Whether any column may hold the entities. If not, only one named ``entities`` does.
        offsets: What their offsets count, where the user said so.
        delimited: Whether the file is CSV or TSV, in which nerkit's writer marks what is not a formula.
    """

    text: int
    id: int | None
    entities: int | None
    finds_entities: bool
    offsets: OffsetUnit | None
    delimited: bool


def is_our_output(head: Head) -> bool:
    """Whether nerkit wrote this table, with a row for each document."""
    names = set(head.names)
    return {SUMMARY, ENTITIES} <= names or {ENTITIES, "tokens", "sentences", "pos", "meta"} <= names


def row_documents(head: Head, rows: Iterable[Row], layout: RowLayout) -> Iterator[Document]:
    """A document for each of the rows below the header, which have a cell for every column."""
    names = head.names
    native = {key: column for key, column in _native_columns(head).items() if column != layout.text}
    entities_column = _entities_column(head, layout) if layout.entities is None else layout.entities
    summary_column = names.index(SUMMARY) if is_our_output(head) and SUMMARY in names else None
    taken = {layout.text, layout.id, *native.values(), entities_column, summary_column}
    others = [(name, column) for column, name in enumerate(names) if column not in taken]
    # Spreadsheets save empty columns beside a table. One without a name counts only where it is filled.
    nameless = [name for name, column in others if not head.cells[column].strip()]
    left_out = taken - {layout.text, layout.id} | {
        c for n, c in others if n in nameless and not head.values(c)
    }
    header = Header(
        names=tuple(name for column, name in enumerate(names) if column not in left_out),
        text=names[layout.text],
        id=None if layout.id is None else names[layout.id],
    )
    if not head.values(layout.text) and not all(is_empty(cells) for _, cells in head.below):
        head.place.warn(
            "empty text column",
            f"the column '{names[layout.text]}' is read as the text, and is empty in the first rows. "
            "If another holds the text, name it with --option text_column=NAME.",
        )
    has_ids = layout.id is not None and bool(head.values(layout.id))
    for place, cells in rows:
        with place:
            if summary_column is not None and layout.delimited:
                cells = [unescape_formula(cell) for cell in cells]
            if entities_column is None and layout.finds_entities:
                # The rows that were annotated may all lie below the first ones.
                entities_column = next((column for _, column in others if spans_in(cells[column])), None)
            meta = OtherCells({n: as_json_value(cells[c]) for n, c in others if c != entities_column})
            meta.header = header
            for name in nameless:
                if meta.get(name) in ("", None):
                    meta.pop(name, None)
            text = _text(cells[layout.text])
            id = None if layout.id is None else as_text(as_json_value(cells[layout.id])).strip() or None
            if not text.strip() and _is_remark(cells, lacks_id=has_ids and id is None):
                place.warn(
                    "row of totals or units",
                    "this row has no text, and looks like totals or units. It is read as an empty "
                    "document, so delete it if it is not one.",
                )
            record = {key: _parsed(cells[column]) for key, column in native.items()}
            if entities_column is not None:
                record[ENTITIES] = _entities(cells[entities_column], names[entities_column])
            if record:
                yield _native_document({**record, "text": text, "id": id}, meta, place, layout.offsets)
            else:
                yield Document(text, id=id, meta=meta)


def _entities_column(head: Head, layout: RowLayout) -> int | None:
    """The column whose first cells hold entities, or else the one that is named so and holds nothing else."""
    names = head.names
    named = [column for column, name in enumerate(names) if plain_name(name) == ENTITIES]
    is_any_wanted = layout.finds_entities and not is_our_output(head)
    columns = [c for c in (range(len(names)) if is_any_wanted else named) if c != layout.text]
    cells = {c: [spans_in(cell) for cell in head.values(c) if not _is_missing(cell)] for c in columns}
    filled = [column for column in columns if any(cells[column])]
    if len(filled) > 1 and not set(named) & set(filled):
        choices = " or ".join(option_for("entities_column", names[column]) for column in filled)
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


def _is_missing(cell: Any) -> bool:
    """Whether a cell is empty, or holds what a library writes for a missing value."""
    return cell is None or (isinstance(cell, str | float) and bool(_MISSING.fullmatch(str(cell))))


def _entities(cell: Any, column_name: str) -> list[dict[str, Any]] | None:
    if _is_missing(cell):
        return None
    entities = spans_in(cell)
    if entities is None:
        raise ValueError(
            f"'{column_name}' holds {excerpt(cell)} where a list of entities belongs, each with a start, an "
            "end and a label. Mend the cell, or leave the row out with --skip-broken"
        )
    return entities


def _is_remark(cells: list[Any], lacks_id: bool) -> bool:
    """Whether a row without a text seems to be about the table. It may still be a record, so it is kept."""
    filled = [cell for cell in cells if not is_empty([cell])]
    return bool(filled) and (lacks_id or bool(_TOTAL.fullmatch(str(filled[0]))))


def _text(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode()
    if isinstance(cell, list | dict):
        raise ValueError(f"the text's cell holds {excerpt(cell)}, which is not text")
    return str(as_text(cell))


def _native_document(
    record: dict[str, Any], meta: OtherCells, place: Place, offsets: OffsetUnit | None
) -> Document:
    document = from_record(record, place, offsets)
    # Where a key is also a column, the column has the type, such as a date.
    meta.update({key: value for key, value in document.meta.items() if meta.get(key) != value})
    layout = document.tokens, document.sentences, document.pos
    return Document(document.text, document.entities, document.id, *layout, meta, document.annotated_only)


def _parsed(cell: Any) -> Any:
    return None if _is_missing(cell) else parse_nested(cell)


def _native_columns(head: Head) -> dict[str, int]:
    """The columns that are other keys of the native format, by their names and their first cells."""
    tests = {
        "tokens": lambda value: _is_list_of(value, list),
        "sentences": lambda value: _is_list_of(value, list),
        "pos": lambda value: _is_list_of(value, str),
        "meta": lambda value: isinstance(value, dict),
        "annotated_only": lambda value: isinstance(value, dict),
    }
    names = head.names
    native = {
        key: names.index(key)
        for key, fits in tests.items()
        if key in names and all(fits(parse_nested(cell)) for cell in head.values(names.index(key)))
    }
    if "tokens" not in native:
        native.pop("pos", None)
    # An empty column shows nothing, so it counts only beside the others that nerkit writes.
    return {key: column for key, column in native.items() if is_our_output(head) or head.values(column)}


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and all(isinstance(member, kind) for member in value)
