"""Tables that a Python caller gives in place of a path. They are read as a Parquet file would be.

A table's library is never imported here: a caller who has such a table has done so.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from overrides import override

from nerkit.advice import in_python
from nerkit.config.signatures import arguments
from nerkit.data.document import Document
from nerkit.data.io.cells import Row, as_json_value
from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.readers.base import DatasetReader, Purpose
from nerkit.data.readers.tables.parquet import ROWS_AT_ONCE, ParquetReader
from nerkit.data.readers.tables.table import TableReader
from nerkit.errors import suggest


class MemoryReader(ParquetReader):
    """The reader of one table in memory, with the options of every reader of tables."""

    def __init__(self, table: Any, format: str | None, options: Mapping[str, Any]) -> None:
        self._table = table
        self._records_format = None if format == "auto" else format
        if self._records_format and ".jsonl" not in getattr(
            DatasetReader.by_name(self._records_format), "suffixes", ()
        ):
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

    @override
    def _rows(self, file: DataFile) -> Iterator[Row]:
        table = self._table
        name = name_of(table)
        if _is_a(table, "datasets", "DatasetDict", "IterableDatasetDict"):
            if len(table) != 1:
                splits = list(map(str, table))
                raise DataError(
                    f"{name} holds the splits {excerpt(splits)}, which must not be mixed. Give one of them, "
                    f"such as dataset[{next(iter(splits), 'train')!r}]."
                )
            (table,) = table.values()
        if _is_a(table, "datasets", "Dataset", "IterableDataset"):
            batches = table.with_format("arrow").iter(ROWS_AT_ONCE)
            first = next(batches, None)
            if first is None:
                return _plain_rows(name, [], [])
            schema = first.schema
            if table.features:
                schema = schema.with_metadata(table.features.arrow_schema.metadata)
            return self._batch_rows(schema, chain([first], batches), name)
        if _is_a(table, "pandas", "DataFrame"):
            # Not through Arrow, which refuses a column that mixes numbers and text.
            named_levels = [level for level in table.index.names if level is not None and level not in table]
            table = table.reset_index(named_levels) if named_levels else table
            cells = table.astype(object).where(table.notna(), None)
            return _plain_rows(name, table.columns, cells.itertuples(index=False, name=None))
        if is_frame(table):
            import pyarrow as pa

            stream = pa.RecordBatchReader.from_stream(table)
            return self._batch_rows(stream.schema, stream, name)
        if isinstance(table, Mapping):
            return _plain_rows(name, table, zip(*_columns_of(table), strict=True))
        if not all(isinstance(row, Mapping) for row in table):
            raise DataError(f"{name} mixes dicts with other things. Give a dict for every row.")
        keys = list(dict.fromkeys(chain.from_iterable(table)))
        return _plain_rows(name, keys, ([row.get(key) for key in keys] for row in table))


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


def is_table(value: object) -> bool:
    """Whether ``value`` is a dataset, a data frame, a dict of columns or a list of rows."""
    is_list_of_rows = isinstance(value, list | tuple) and bool(value) and isinstance(value[0], Mapping)
    return is_frame(value) or isinstance(value, Mapping) or is_list_of_rows


def is_frame(value: object) -> bool:
    """Whether ``value`` is a table of ``datasets``, pandas, Polars, pyarrow or another user of Arrow."""
    return (
        _is_a(value, "datasets", "Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict")
        or _is_a(value, "pandas", "DataFrame")
        # A single column can be streamed as Arrow too, but has no schema.
        or (hasattr(value, "__arrow_c_stream__") and hasattr(value, "schema"))
    )


def is_series(value: object) -> bool:
    return _is_a(value, "pandas", "Series")


def name_of(table: object) -> str:
    """What to call a table in messages."""
    return f"the {type(table).__name__}"


def _is_a(value: object, library: str, *class_names: str) -> bool:
    classes = (getattr(sys.modules.get(library), name, None) for name in class_names)
    return any(isinstance(cls, type) and isinstance(value, cls) for cls in classes)


def _columns_of(table: Mapping[Any, Any]) -> list[list[Any]]:
    columns = [
        list(cells) for cells in table.values() if isinstance(cells, Iterable) and not isinstance(cells, str)
    ]
    if len(columns) < len(table) or len(set(map(len, columns))) > 1:
        raise DataError(
            "a dict is read as columns, so its values must be lists of one length. If it is one row, put it "
            "in a list. If its values are the texts, give its values()."
        )
    return columns


def _plain_rows(name: str, columns: Iterable[Any], rows: Iterable[Sequence[Any]]) -> Iterator[Row]:
    yield Place(name), list(map(str, columns))
    for number, cells in enumerate(rows, 1):
        values = [cell if isinstance(cell, bytes) else as_json_value(cell) for cell in cells]
        yield Place(name, number, "row"), values
