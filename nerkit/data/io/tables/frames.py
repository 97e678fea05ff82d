"""The rows of a table in memory. Its library is never imported: a caller who has such a table has done so."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.io.tables.arrow import ROWS_AT_ONCE, batch_rows
from nerkit.data.io.tables.cells import Row, as_json_value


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


def frame_rows(table: Any, class_names: bool = True) -> Iterator[Row]:
    """The names of the columns, and then each row, of something that `is_table`."""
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
            return _rows(name, [], [])
        schema = first.schema
        if table.features:
            schema = schema.with_metadata(table.features.arrow_schema.metadata)
        return batch_rows(schema, chain([first], batches), name, class_names)
    if _is_a(table, "pandas", "DataFrame"):
        # Not through Arrow, which refuses a column that mixes numbers and text.
        named_levels = [level for level in table.index.names if level is not None and level not in table]
        table = table.reset_index(named_levels) if named_levels else table
        cells = table.astype(object).where(table.notna(), None)
        return _rows(name, table.columns, cells.itertuples(index=False, name=None))
    if is_frame(table):
        import pyarrow as pa

        stream = pa.RecordBatchReader.from_stream(table)
        return batch_rows(stream.schema, stream, name, class_names)
    if isinstance(table, Mapping):
        return _rows(name, table, zip(*_columns_of(table), strict=True))
    if not all(isinstance(row, Mapping) for row in table):
        raise DataError(f"{name} mixes dicts with other things. Give a dict for every row.")
    keys = list(dict.fromkeys(chain.from_iterable(table)))
    return _rows(name, keys, ([row.get(key) for key in keys] for row in table))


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


def _rows(name: str, columns: Iterable[Any], rows: Iterable[Sequence[Any]]) -> Iterator[Row]:
    yield Place(name), list(map(str, columns))
    for number, cells in enumerate(rows, 1):
        values = [cell if isinstance(cell, bytes) else as_json_value(cell) for cell in cells]
        yield Place(name, number, "row"), values
