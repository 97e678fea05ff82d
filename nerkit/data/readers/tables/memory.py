"""Tables that a Python caller gives in place of a path. They are read as a Parquet file would be."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from overrides import override

from nerkit.advice import in_python
from nerkit.config.signatures import arguments
from nerkit.data.document import Document
from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import DataError
from nerkit.data.io.tables.frames import frame_rows, is_series, is_table, name_of
from nerkit.data.readers.base import DatasetReader, Purpose
from nerkit.data.readers.tables.head import Head, Wanted, named_head
from nerkit.data.readers.tables.table import Table, TableReader
from nerkit.errors import suggest


class MemoryReader(TableReader):
    """The reader of one table in memory, with the options of every reader of tables."""

    _is_typed = True

    def __init__(self, table: Any, format: str | None, options: Mapping[str, Any]) -> None:
        self._table = table
        self._format = None if format == "auto" else format
        if self._format and ".jsonl" not in getattr(DatasetReader.by_name(self._format), "suffixes", ()):
            raise DataError(f"a table in memory cannot be read as '{format}'. Leave out the format.")
        known = arguments(TableReader).keys() - {"encoding"}
        for option in options.keys() - known:
            raise DataError(f"a table in memory has no option '{option}'. {suggest(option, known)}")
        # A data frame's columns may be numbered, and a column is named by text.
        keys: dict[str, Any] = {
            key: str(value) if type(value) is int else value for key, value in options.items()
        }
        self.set_shared_keys(**keys)

    @override
    def read(self, source: str) -> Iterator[Document]:
        file = DataFile(source)
        with file.at():
            yield from self.read_file(file)

    @contextmanager
    @override
    def open_table(self, file: DataFile, wanted: Wanted) -> Iterator[Table]:
        rows = frame_rows(self._table, class_names=self.tag_names is None)
        yield named_head(rows), rows

    @override
    def _format_of_records(self, file: DataFile, head: Head) -> str | None:
        return self._format or super()._format_of_records(file, head)


def documents_if_table(value: Any, purpose: Purpose | None = None) -> Iterable[Any]:
    """The documents of a table, for a function that takes no options of a reader. Other values pass."""
    if is_series(value):
        return value.astype(object).where(value.notna(), "")
    return _documents(value, purpose) if is_table(value) else value


def _documents(table: Any, purpose: Purpose | None) -> Iterator[Document]:
    try:
        yield from MemoryReader(table, None, {}).used_for(purpose).read(name_of(table))
    except DataError as error:
        if "--option" not in error.message:
            raise
        advice = "Give that option to nerkit.read(table, ...), and pass on the documents that it returns."
        raise DataError(f"{in_python(error.message)} {advice}", error.place) from error
