"""Tables in which a row is a document."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from nerkit.data.document import Document
from nerkit.data.io.cells import (
    ENTITIES,
    SUMMARY,
    Header,
    OtherCells,
    Row,
    as_json_value,
    as_text,
    unescape_formula,
)
from nerkit.data.io.literals import parse_nested
from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.mentions.offsets import OffsetUnit
from nerkit.data.readers.rows.columns import TableOptions, id_column_of
from nerkit.data.readers.rows.entities import (
    entities_column_in_row,
    entities_column_of,
    entities_in,
    is_missing,
    with_other_readings,
)
from nerkit.data.readers.rows.head import Head, is_empty
from nerkit.data.readers.rows.unanswered_cells import with_answer_cells
from nerkit.data.records import from_record

_TOTAL = re.compile(r"\s*(grand |sub-?)?(totals?|sum)\s*:?\s*", re.IGNORECASE)


def is_our_output(head: Head) -> bool:
    """Whether nerkit wrote this table, with a row for each document."""
    names = set(head.names)
    return {SUMMARY, ENTITIES} <= names or {ENTITIES, "tokens", "sentences", "pos", "meta"} <= names


def row_documents(
    head: Head, rows: Iterable[Row], text_column: int, options: TableOptions, is_tagging: bool, is_csv: bool
) -> Iterator[Document]:
    """A document for each of the rows below the header, which have a cell for every column.

    With ``is_tagging``, only the texts are wanted. Only in CSV and TSV does nerkit escape formulas.
    """
    id_column = id_column_of(head, options.id_column, text_column)
    names = head.names
    is_ours = is_our_output(head)
    native = {key: column for key, column in _native_columns(head).items() if column != text_column}
    # Texts to be tagged keep their other columns as they are, to be written beside what is found.
    finds_entities = options.entities_column is None and not is_tagging and not is_ours
    entities_column = entities_column_of(head, options.entities_column, text_column, finds_entities)
    summary_column = names.index(SUMMARY) if is_ours and SUMMARY in names else None
    taken = {text_column, id_column, *native.values(), entities_column, summary_column}
    others = [(name, column) for column, name in enumerate(names) if column not in taken]
    # Spreadsheets save empty columns beside a table. One without a name counts only where it is filled.
    nameless = [name for name, column in others if not head.cells[column].strip()]
    empty = {column for name, column in others if name in nameless and not head.values(column)}
    left_out = (taken - {text_column, id_column}) | empty
    header = Header(
        names=tuple(name for column, name in enumerate(names) if column not in left_out),
        text=names[text_column],
        id=None if id_column is None else names[id_column],
    )
    if not head.values(text_column) and not all(is_empty(cells) for _, cells in head.below):
        head.place.warn(
            "empty text column",
            f"the column '{names[text_column]}' is read as the text, and is empty in the first rows. "
            "If another holds the text, name it with --option text_column=NAME.",
        )
    undecided = [column for _, column in others if finds_entities]
    has_ids = id_column is not None and bool(head.values(id_column))
    for place, cells in rows:
        with place:
            if summary_column is not None and is_csv:
                cells = [unescape_formula(cell) for cell in cells]
            if entities_column is None:
                # The rows that were annotated may all lie below the first ones.
                entities_column = entities_column_in_row(head, (place, cells), undecided)
            meta = OtherCells({n: as_json_value(cells[c]) for n, c in others if c != entities_column})
            meta.header = header
            for name in nameless:
                if meta.get(name) in ("", None):
                    meta.pop(name, None)
            text = _text(cells[text_column])
            id = None if id_column is None else as_text(as_json_value(cells[id_column])).strip() or None
            if not text.strip() and _is_remark(cells, lacks_id=has_ids and id is None):
                place.warn(
                    "row of totals or units",
                    "this row has no text, and looks like totals or units. It is read as an empty "
                    "document, so delete it if it is not one.",
                )
            record = {key: _parsed(cells[column]) for key, column in native.items()}
            if not record and entities_column is None:
                yield Document(text, id=id, meta=meta)
                continue
            record |= {"text": text, "id": id}
            try:
                entities = None
                if entities_column is not None:
                    entities = entities_in(cells[entities_column], names[entities_column], is_ours)
                document = _native_document({**record, ENTITIES: entities}, meta, place, options.offsets)
            except (ValueError, DataError) as error:
                # This raises in turn if the fault is not in the entities.
                document = _native_document(record, meta, place, options.offsets)
                if not is_tagging:
                    raise with_other_readings(error, head, text_column, place) from error
            yield with_answer_cells(document, place)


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
    return replace(document, meta=meta)


def _parsed(cell: Any) -> Any:
    return None if is_missing(cell) else parse_nested(cell)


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
