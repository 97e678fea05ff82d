"""What the readers of tables share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, ClassVar

from overrides import override

from nerkit.data.document import Document
from nerkit.data.io.cells import Row
from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import DataError, Place
from nerkit.data.mentions.offsets import OffsetUnit
from nerkit.data.readers.auto import file_reader, file_readers
from nerkit.data.readers.file import FileReader
from nerkit.data.readers.rows.body import rows_below
from nerkit.data.readers.rows.columns import (
    TableOptions,
    check_rows_are_documents,
    obvious_text_column,
    text_column_of,
)
from nerkit.data.readers.rows.documents import row_documents
from nerkit.data.readers.rows.head import TOKEN_NAME, Head, Wanted, is_empty
from nerkit.data.readers.rows.mentions import MentionTable
from nerkit.data.readers.rows.records import AsRecords, format_of_records, record_options
from nerkit.data.readers.rows.review_columns import has_verdicts, review_columns
from nerkit.data.readers.rows.stray_verdicts import StrayVerdicts
from nerkit.data.readers.rows.tokens import token_columns_of, token_documents

Table = tuple[Head | None, Iterator[Row]]
"""The start of a table, or None if it is empty, and the rows after that."""


class TableReader(FileReader):
    """A reader of tables. A row is a document, unless the header shows that it is a token or an entity.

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
        quote_column: Where a row is an entity: the name of the column of its words, which place it if it has
            no offsets. By default, ``mention``, ``quote`` or ``entity_text``. A column ``context`` may hold a
            longer quote, which tells what mention is meant.
        label_column: Where a row is an entity: the name of the column of its label.
    """

    keeps_splits_apart = True
    _delimited: ClassVar[bool] = False
    # Nobody spaces a table of typed columns out with empty rows, so there each row is a document.
    _is_typed: ClassVar[bool] = False
    # The format whose records the rows are, where the user has named it.
    _records_format: str | None = None
    _options = TableOptions()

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
        quote_column: str | None = None,
        label_column: str | None = None,
    ) -> None:
        super().set_shared_keys(encoding)
        tags = [tag_columns] if isinstance(tag_columns, str) else tag_columns
        self._options = TableOptions(
            text_column=text_column,
            id_column=id_column,
            token_column=token_column,
            tag_columns=None if tags is None else list(map(str, tags)),
            sentence_column=sentence_column,
            entities_column=entities_column,
            offsets=offsets,
            tag_names=tag_names,
            quote_column=quote_column,
            label_column=label_column,
        )

    @contextmanager
    def open_table(self, file: DataFile, wanted: Wanted) -> Iterator[Table]:
        """The table in a file, whatever its rows stand for. ``wanted`` helps to find its header."""
        raise NotImplementedError

    @classmethod
    @override
    def is_surely_annotated(cls, file: DataFile) -> bool:
        """A table of predictions is, once a reviewer has filled in a verdict."""
        with suppress(DataError), cls().open_table(file, None) as (head, rest):
            if head is not None and (columns := review_columns(head, None)):
                rows = list(chain(head.below, rest))
                # A table whose verdicts are in the wrong column must be refused, and not passed over.
                return has_verdicts(rows, columns) or StrayVerdicts(head, rows, columns).column() is not None
        return False

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        with self.open_table(file, self._options.text_column or self._options.token_column) as (head, rest):
            if head is not None and head.cells:
                yield from self._documents(file, head, rest)

    def _documents(self, file: DataFile, head: Head, rest: Iterator[Row]) -> Iterator[Document]:
        """The documents of a table, given its start and the rows after that."""
        options, purpose = self._options, self.purpose
        if format := self._records_format or format_of_records(file, head, options, purpose):
            records = AsRecords(file, head, rows_below(head, rest), options)
            return file_reader(format, record_options(head, options), purpose).read_file(records)
        if options.text_column is None and options.quote_column is None:
            if _is_bare_token_header(head):
                return iter(())
            if tokens := token_columns_of(head, options):
                rows = rows_below(head, rest, needed=[tokens.token, *tokens.tags])
                return token_documents(head, rows, tokens, purpose)
        mentions = MentionTable(head, options, self._delimited)
        if mentions.fits(purpose):
            return mentions.documents(rows_below(head, rest), purpose)
        if options.text_column is None:
            check_rows_are_documents(head, obvious_text_column(head), purpose)
        text_column = text_column_of(head, options.text_column)
        rows = self._without_spacing(head, rows_below(head, rest, needed=[text_column]))
        return row_documents(head, rows, text_column, options, purpose == "tagging", self._delimited)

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
            reader._options = TableOptions(tag_names=tag_names)
            with reader.open_table(file, None) as (head, rest):
                if head is not None:
                    yield from AsRecords(file, head, rows_below(head, rest), reader._options).records()
            return
    yield from file.records()


def _is_bare_token_header(head: Head) -> bool:
    """Whether a table of tokens has no rows. With no tags to see, it would pass for one of texts."""
    has_rows = not all(is_empty(cells) for _, cells in head.below)
    return not has_rows and bool(head.named(TOKEN_NAME))
