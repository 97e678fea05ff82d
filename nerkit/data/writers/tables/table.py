"""The rows of a table of entities or of documents, whatever its file format."""

import json
import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO, ClassVar, Literal, NamedTuple, TextIO

from overrides import override

from nerkit.data.document import Document, Entity, Span
from nerkit.data.io.cells import (
    CONTEXT,
    ENTITIES,
    ENTITY_META,
    LONGEST_REPEATED,
    SENTENCE_START,
    SUMMARY,
    as_json_value,
    as_text,
)
from nerkit.data.io.problems import DataError, excerpt
from nerkit.data.records import to_record
from nerkit.data.structure import Layout
from nerkit.data.unanswered import unanswered_in
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.tables.columns import Column, InputColumns
from nerkit.data.writers.tables.meta_columns import MetaColumns

logger = logging.getLogger(__name__)

RowUnit = Literal["entities", "documents"]

# The columns of concepts and attributes go between these two groups, and the reviewer's after the sentence.
_FIRST_COLUMNS = (
    Column("document"),
    Column("label"),
    Column("text"),
    Column("start", "integer"),
    Column("end", "integer"),
    Column("fragments"),
    Column("score", "float"),
)
_LAST_COLUMNS = (Column("sentence"), Column(ENTITY_META))

_ENCODER = json.JSONEncoder(ensure_ascii=False, default=as_json_value)


class Entry(NamedTuple):
    """What a document gives the table: nerkit's own cells for each row, and what the others are made of.

    In a table of entities, ``described`` has what `MetaColumns.add` gave for each row, and the offset of
    its sentence.
    """

    rows: list[list[Any]]
    id: str | None
    text: str
    meta: dict[str, Any]
    described: Sequence[dict[str, Any]] = ()


class TableWriter(DatasetWriter):
    """A writer of tables. Implement `write_table`.

    ``input_columns`` and ``meta_columns`` fill as the documents come. Whoever writes a table in parts sets
    them to the columns of the whole, and ``first_number`` to the number of the part's first document. Whoever
    answers a pipe as it goes sets ``is_awaited``.

    Args:
        rows: What a row is: one of the ``entities``, or one of the ``documents``.
    """

    # Whether the format can be written before every column and its type are known.
    can_stream: ClassVar[bool] = False
    # The parts have a column, from which the readers of tables restore what was annotated.
    shows_unanswered = True

    def __init__(self, rows: RowUnit = "entities") -> None:
        self.rows = rows
        self.input_columns = InputColumns()
        self.meta_columns = MetaColumns()
        self.first_number = 1
        self.is_awaited = False

    def write_table(self, columns: Sequence[Column], rows: Iterator[list[Any]], stream: TextIO) -> None:
        """Write the header and the rows, whose values are of their columns' kinds, or None."""
        raise NotImplementedError

    def check(self, entry: Entry, name: str, row_count: int) -> None:
        """Refuse the document ``name`` as soon as it comes, if it passes a limit of the format."""

    @override
    def write(self, documents: Iterable[Document], stream: TextIO) -> None:
        entries = self._entries(documents)
        if self.can_stream and self.is_awaited and not stream.seekable():
            self._write_to_pipe(entries, stream)
            return
        # The last document may add a column or widen its type, so the rows wait on disk.
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as spool:
            for entry in entries:
                spool.write(_ENCODER.encode(entry) + "\n")
            spool.seek(0)
            self._write_entries((Entry(*json.loads(line)) for line in spool), stream)

    def _write_to_pipe(self, entries: Iterator[Entry], stream: TextIO) -> None:
        """Its reader is waiting, so the columns are those of the first document that has a row."""
        first = list(islice((entry for entry in entries if entry.rows), 1))
        known_meta = self.meta_columns.columns(beside=()).keys()
        known = set(self.input_columns.kinds)
        for kinds in self.input_columns.kinds.values():
            kinds.add("text")  # Later values may be of any kind.

        def rest() -> Iterator[Entry]:
            for entry in entries:
                if late := [name for name in self.input_columns.kinds if name not in known]:
                    raise DataError(
                        f"the columns {excerpt(late)} begin after the header was sent, and would be lost. "
                        "Write the table to a file."
                    )
                yield entry
            if late := [key for key in self.meta_columns.columns(beside=()) if key not in known_meta]:
                logger.warning(
                    "%s began after the header was sent, and can be found only in %s. Write the table to a "
                    "file to have a column for each.",
                    excerpt(late),
                    ENTITY_META,
                )

        self._write_entries(chain(first, rest()), stream)

    def _entries(self, documents: Iterable[Document]) -> Iterator[Entry]:
        row_count = rowless_count = shortened_count = 0
        for number, document in enumerate(documents, self.first_number):
            self.input_columns.add(document)
            name = str(number) if document.id is None else document.id
            if self.rows == "documents":
                entry = Entry([self.document_cells(document)], document.id, document.text, document.meta)
            else:
                entry, is_shortened = self._entry_of_entities(document, name)
                shortened_count += is_shortened and bool(entry.rows)
            row_count += len(entry.rows)
            rowless_count += not entry.rows
            self.check(entry, name, row_count)
            yield entry
        if rowless_count:
            logger.warning(
                "%s document(s) have no entities, and so no row. With --rows documents "
                "(rows='documents' in Python), each has one.",
                f"{rowless_count:,}",
            )
        if shortened_count:
            logger.warning(
                "The rows of %s document(s) repeat only the start of the input's long cells. "
                "With --rows documents (rows='documents' in Python), those are whole.",
                f"{shortened_count:,}",
            )

    def _entry_of_entities(self, document: Document, name: str) -> tuple[Entry, bool]:
        """The document's entry in a table of entities, and whether a cell of the input was shortened."""
        # The text is repeated only where it is a column of the input.
        text = document.text if self.input_columns.text_names else ""
        short_text = _shortened(text)
        short_meta = {key: _shortened(value) for key, value in document.meta.items()}
        is_shortened = short_text is not text or any(
            short_meta[key] is not value for key, value in document.meta.items()
        )
        layout = Layout(document)
        rows, described = [], []
        for entity in document.entities or ():
            sentence_start, sentence_end = _sentence_around(entity, layout)
            rows.append(
                _entity_row(entity, name, _shown(entity, document.text, sentence_start, sentence_end))
            )
            described.append(self.meta_columns.add(entity) | {SENTENCE_START: sentence_start})
        if not rows and unanswered_in(document):
            # With no row, it would pass for a document that has no entities.
            rows.append([name, *[None] * (len(_FIRST_COLUMNS) + len(_LAST_COLUMNS) - 1)])
            described.append({})
        return Entry(rows, document.id, short_text, short_meta, described), is_shortened

    def _write_entries(self, entries: Iterator[Entry], stream: TextIO) -> None:
        inputs = self.input_columns
        of_meta, of_review = {}, {}
        if self.rows == "entities":
            of_review = self.meta_columns.review_columns()
            last = [_LAST_COLUMNS[0], *of_review.values(), _LAST_COLUMNS[1]]
            of_meta = self.meta_columns.columns(beside=[*_FIRST_COLUMNS, *last])
            own = [*_FIRST_COLUMNS, *of_meta.values(), *last]
            columns = [*own, *inputs.columns(beside=own)]
        else:
            columns = self.document_columns()
        # nerkit's own columns lie side by side, and the input's are the same in each of a document's rows.
        own_start = [column.source for column in columns].index(None)

        def rows() -> Iterator[list[Any]]:
            for own_rows, id, text, meta, described in entries:
                for row, values in zip(own_rows, described, strict=False):
                    row[len(_FIRST_COLUMNS) : len(_FIRST_COLUMNS)] = [
                        column.typed(self.meta_columns.cell(key, values)) for key, column in of_meta.items()
                    ]
                    row[-1:-1] = [values.get(key) for key in of_review]
                cells = [
                    column.typed(inputs.cell(column.source, id, text, meta))
                    for column in columns
                    if column.source is not None
                ]
                before, after = cells[:own_start], cells[own_start:]
                yield from ([*before, *row, *after] for row in own_rows)

        self.write_table(columns, rows(), stream)

    def document_columns(self) -> list[Column]:
        """The columns where a row is a document: the input's table as it was, and then what was found."""
        inputs = self.input_columns
        # Input that was not a table has no columns for these. NUL keeps their sources apart from its own.
        added = []
        if not inputs.text_names:
            added = [Column("id", source="\0id"), Column("text", source="\0text")]
            inputs.id_names.add("\0id")
            inputs.text_names.add("\0text")
        own = [Column(SUMMARY), Column(ENTITIES)]
        return [*added, *inputs.columns(beside=added + own), *own]

    def document_cells(self, document: Document) -> list[Any]:
        """The cells under nerkit's own columns of `document_columns`."""
        # An empty list would tell whoever filters the table that the text has no entities.
        if document.entities is None or (not document.entities and unanswered_in(document)):
            return [None, None]
        summary = "; ".join(f"{entity.label}: {entity.text}" for entity in document.entities)
        return [summary, _ENCODER.encode(to_record(document)[ENTITIES])]


def bytes_of(stream: TextIO) -> BinaryIO:
    """The stream under a text stream, for a format that is not text."""
    if stream.isatty() or not hasattr(stream, "buffer"):
        raise DataError("this format is not text, and cannot be shown. Write it to a file.")
    return stream.buffer


def _entity_row(entity: Entity, document_name: str, sentence: str) -> list[Any]:
    fragments = ";".join(f"{start} {end}" for start, end in entity.fragments)
    meta = _ENCODER.encode(entity.meta) if entity.meta else None
    place = [entity.start, entity.end, fragments]
    return [document_name, entity.label, entity.text, *place, entity.score, sentence, meta]


def _shortened(cell: Any) -> Any:
    """The cell itself, or the start of its text if it is too long to repeat."""
    text = as_text(as_json_value(cell))
    return cell if len(text) <= LONGEST_REPEATED else f"{text[:LONGEST_REPEATED]}…"


def _sentence_around(entity: Entity, layout: Layout) -> Span:
    """The sentence that holds the entity, or all those that it runs through."""
    start, end = entity.start, entity.end
    for number in range(layout.sentence_of(entity), len(layout.sentences)):
        sentence_start, sentence_end = layout.sentences[number]
        if sentence_start >= entity.end:
            break
        if sentence_end > entity.start:
            start, end = min(start, sentence_start), max(end, sentence_end)
    return start, end


def _shown(entity: Entity, text: str, start: int, end: int) -> str:
    """The entity's sentence, cut down if it is long. ``readers/rows/excerpts.py`` undoes the same steps."""
    if end - start <= LONGEST_REPEATED:
        return text[start:end]
    parts = []
    shown_until = start
    for fragment_start, fragment_end in entity.fragments:
        if fragment_start - CONTEXT > shown_until:
            parts.append("…")
            shown_until = fragment_start - CONTEXT
        context_end = min(end, fragment_end + CONTEXT)
        parts.append(text[shown_until:context_end])
        shown_until = context_end
    return "".join(parts) + ("…" if shown_until < end else "")
