"""What the readers of tables share."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from overrides import override

from nerkit.data.document import Document
from nerkit.data.io.files import DataFile
from nerkit.data.io.offsets import OffsetUnit
from nerkit.data.io.problems import Place
from nerkit.data.io.tables.cells import Row
from nerkit.data.readers.auto import file_readers
from nerkit.data.readers.file import FileReader
from nerkit.data.readers.tables.columns import id_column_of, obvious_text_column, text_column_of
from nerkit.data.readers.tables.documents import RowLayout, is_our_output, row_documents
from nerkit.data.readers.tables.entity_rows import check_rows_are_documents
from nerkit.data.readers.tables.head import TEXT_NAME, TOKEN_NAME, Head, Wanted, is_empty
from nerkit.data.readers.tables.records import (
    TOKEN_LISTS,
    AsRecords,
    format_of_records,
    record_documents,
    sequence_columns,
)
from nerkit.data.readers.tables.rows import rows_below
from nerkit.data.readers.tables.splits import of_one_split
from nerkit.data.readers.tables.tokens import token_columns_of, token_documents

Table = tuple[Head | None, Iterator[Row]]
"""The start of a table, or None if it is empty, and the rows after that."""


class TableReader(FileReader):
    """A reader of tables. A row is a document, or a token if the header names tokens and their tags.

    Args:
        text_column: The name of the column of the text. By default, the one that is obvious.
        id_column: The name of the column of the documents' ids. By default, one named like an id.
        entities_column: The name of the column of the entities. By default, the one that holds them.
            ``none`` reads only the texts.
        offsets: What their offsets count, where no quoted text shows it. By default, code points.
        token_column: The name of the column that holds a token, or a list of tokens.
        tag_columns: The name of the column that holds their tags, or a list of names.
        tag_names: The tag that each number in a list stands for. By default, what the dataset says.
        sentence_column: Where a row is a token: the name of the column that changes with the sentence.
    """

    _delimited: ClassVar[bool] = False
    # Nobody spaces a table of typed columns out with empty rows, so there each row is a document.
    _is_typed: ClassVar[bool] = False

    text_column: str | None = None
    id_column: str | None = None
    token_column: str | None = None
    tag_columns: list[str] | None = None
    sentence_column: str | None = None
    entities_column: str | None = None
    offsets: OffsetUnit | None = None
    tag_names: list[str] | None = None

    @override
    def set_shared_keys(
        self,
        encoding: str | None = None,
        text_column: str | None = None,
        id_column: str | None = None,
        token_column: str | None = None,
        tag_columns: list[str | int] | str | None = None,
        sentence_column: str | None = None,
        entities_column: str | None = None,
        offsets: OffsetUnit | None = None,
        tag_names: list[str] | None = None,
    ) -> None:
        super().set_shared_keys(encoding)
        self.text_column = text_column
        self.id_column = id_column
        self.token_column = token_column
        if tag_columns is not None:
            self.tag_columns = [tag_columns] if isinstance(tag_columns, str) else list(map(str, tag_columns))
        self.sentence_column = sentence_column
        self.entities_column = entities_column
        self.offsets = offsets
        self.tag_names = tag_names

    @contextmanager
    def open_table(self, file: DataFile, wanted: Wanted) -> Iterator[Table]:
        """The table in a file, whatever its rows stand for. ``wanted`` helps to find its header."""
        raise NotImplementedError

    @override
    def read_files(self, files: Sequence[DataFile]) -> Iterator[Document]:
        return of_one_split(super().read_files(files), files, self.purpose)

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        with self.open_table(file, self.text_column or self.token_column) as (head, rest):
            if head is not None and head.cells:
                yield from self._documents(file, head, rest)

    def _documents(self, file: DataFile, head: Head, rest: Iterator[Row]) -> Iterator[Document]:
        """The documents of a table, given its start and the rows after that."""
        if format := self._format_of_records(file, head):
            records = self._as_records(file, head, rows_below(head, rest))
            return record_documents(records, format, self._record_options(head), self.purpose)
        if self.text_column is None:
            if _is_bare_token_header(head):
                return iter(())
            names = (self.token_column, self.tag_columns, self.sentence_column, self.id_column)
            if tokens := token_columns_of(head, *names):
                rows = rows_below(head, rest, needed=[tokens.token, *tokens.tags])
                return token_documents(head, rows, tokens, self.purpose)
            check_rows_are_documents(head, obvious_text_column(head), self.purpose)
        layout = self._layout(head)
        rows = rows_below(head, rest, needed=[layout.text])
        return row_documents(head, self._without_spacing(head, rows), layout)

    def _layout(self, head: Head) -> RowLayout:
        text_column = text_column_of(head, self.text_column)
        return RowLayout(
            text=text_column,
            id=id_column_of(head, self.id_column, text_column),
            entities=self.entities_column,
            is_tagging=self.purpose == "tagging",
            offsets=self.offsets,
            delimited=self._delimited,
        )

    def _format_of_records(self, file: DataFile, head: Head) -> str | None:
        """The format whose records the rows are, if they have lists in their cells that show one."""
        if is_our_output(head) or self.entities_column is not None:
            return None
        given = [self.token_column] if self.token_column else self.tag_columns or []
        named = [head.find(name, "token_column" if self.token_column else "tag_columns") for name in given]
        sequences = sequence_columns(head)
        if sequences.intersection(named):
            return TOKEN_LISTS
        if not sequences:
            return None
        records = self._as_records(file, head, iter(()))
        return format_of_records(records, head, self._text_column(head), self.purpose)

    def _text_column(self, head: Head) -> int | None:
        if self.text_column is not None:
            return head.find(self.text_column, "text_column")
        obvious = obvious_text_column(head)
        return obvious if obvious in head.named(TEXT_NAME) else None

    def _as_records(self, file: DataFile, head: Head, rows: Iterator[Row]) -> AsRecords:
        keys = {}
        if (text_column := self._text_column(head)) is not None:
            keys[text_column] = "text"
        if self.id_column is not None:
            keys[head.find(self.id_column, "id_column")] = "id"
        elif "id" not in head.names:
            keys |= dict.fromkeys(head.named(re.compile("id"))[:1], "id")
        return AsRecords(file, head, rows, keys)

    def _record_options(self, head: Head) -> dict[str, Any]:
        """The options that a reader of records may have too, with each column by its exact name."""
        names = head.names
        options: dict[str, Any] = {"tag_names": self.tag_names, "offsets": self.offsets}
        if self.token_column:
            options["token_column"] = names[head.find(self.token_column, "token_column")]
        if self.tag_columns:
            options["tag_columns"] = [names[head.find(name, "tag_columns")] for name in self.tag_columns]
        return options

    def _without_spacing(self, head: Head, rows: Iterator[Row]) -> Iterator[Row]:
        """The rows that are documents. An empty one is spacing, unless it is a lone column's empty cell."""
        if self._is_typed:
            return rows
        is_one_column = len(head.cells) == 1
        return (row for row in rows if (row[1] if is_one_column else not is_empty(row[1])))


def records_of(file: DataFile, tag_names: list[str] | None = None) -> Iterator[tuple[Place, dict[str, Any]]]:
    """The records of a JSON file, or the rows of a table as records.

    Numbered tags get the names in the file's own metadata, unless the caller has other ``tag_names``.
    """
    for reader_class in file_readers().values():
        if issubclass(reader_class, TableReader) and file.suffix in reader_class.suffixes:
            reader = reader_class()
            reader.tag_names = tag_names
            with reader.open_table(file, None) as (head, rest):
                if head is not None:
                    yield from reader._as_records(file, head, rows_below(head, rest)).records()
            return
    yield from file.records()


def _is_bare_token_header(head: Head) -> bool:
    """Whether a table of tokens has no rows. With no tags to see, it would pass for one of texts."""
    has_rows = not all(is_empty(cells) for _, cells in head.below)
    return not has_rows and bool(head.named(TOKEN_NAME))
