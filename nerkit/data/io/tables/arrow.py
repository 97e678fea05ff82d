"""The rows of Parquet files, Arrow files and Arrow's batches in memory, through pyarrow."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import DataError, Place
from nerkit.data.io.tables.cells import Row, as_json_value
from nerkit.data.io.tables.class_labels import namer_of

ROWS_AT_ONCE = 1024
_ARROW_FILE = b"ARROW1"
_LFS_POINTER = b"version https://git-lfs"


def parquet_rows(file: DataFile, class_names: bool = True) -> Iterator[Row]:
    """The `batch_rows` of a Parquet file."""
    from pyarrow import parquet

    with _opened(file, "Parquet") as handle, parquet.ParquetFile(handle, pre_buffer=False) as table:
        batches = table.iter_batches(ROWS_AT_ONCE, use_threads=False)
        yield from batch_rows(table.schema_arrow, batches, str(file), class_names)


def arrow_rows(file: DataFile, class_names: bool = True) -> Iterator[Row]:
    """The `batch_rows` of an Arrow stream, as ``datasets`` saves one, or of an Arrow or Feather file."""
    from pyarrow import ipc

    with _opened(file, "Arrow") as handle:
        is_stream = handle.read(len(_ARROW_FILE)) != _ARROW_FILE
        handle.seek(0)
        with ipc.open_stream(handle) if is_stream else ipc.open_file(handle) as table:
            batches = table if is_stream else map(table.get_batch, range(table.num_record_batches))
            yield from batch_rows(table.schema, batches, str(file), class_names)


def batch_rows(schema: Any, batches: Iterable[Any], name: str, class_names: bool = True) -> Iterator[Row]:
    """The names of the columns, and then each row. Bytes are left for the caller, since they may be text.

    Args:
        schema: The table's Arrow schema.
        batches: Its rows, as Arrow's record batches or tables.
        name: What to call it in messages.
        class_names: Whether to put names for the numbered tags, where Hugging Face's metadata has them.
    """
    features = _features(schema) if class_names else {}
    namers = [namer_of(features.get(column)) for column in schema.names]
    yield Place(name), schema.names
    number = 0
    for batch in batches:
        for start in range(0, batch.num_rows, ROWS_AT_ONCE):
            columns = [_values(column) for column in batch.slice(start, ROWS_AT_ONCE).columns]
            for values in zip(*columns, strict=True):
                number += 1
                cells = [
                    # A class of the whole row is no tag, and travels on as the number that it is.
                    namer(cell) if namer and isinstance(cell, list | dict) else cell
                    for namer, cell in zip(namers, values, strict=True)
                ]
                yield Place(name, number, "row"), cells


@contextmanager
def _opened(file: DataFile, format: str) -> Iterator[Any]:
    import pyarrow as pa

    try:
        with file.seekable_bytes() as handle:
            if handle.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise DataError("this only points to the data. Fetch that with 'git lfs pull'.", file.at())
            handle.seek(0)
            yield handle
    except (pa.ArrowException, ValueError, OverflowError, OSError) as error:
        # pyarrow reports a damaged page as an OSError without a number.
        if isinstance(error, OSError) and error.errno:
            raise
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise DataError(
            f"this cannot be read as {format} ({cause:.200}). It may be damaged or cut short.", file.at()
        ) from error


def _features(schema: Any) -> dict[str, Any]:
    """What ``datasets`` noted of each column, if it wrote the table."""
    try:
        return dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    except (KeyError, TypeError, ValueError):
        return {}


def _values(column: Any) -> list[Any]:
    coarser = _in_microseconds(column.type)
    if coarser != column.type:
        column = column.cast(coarser, safe=False)
    return [value if isinstance(value, bytes) else as_json_value(value) for value in column.to_pylist()]


def _in_microseconds(kind: Any) -> Any:
    """The type without nanoseconds, which Python's times cannot hold and pyarrow needs pandas for."""
    import pyarrow as pa

    if "[ns" not in str(kind):
        return kind
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    if pa.types.is_time(kind):
        return pa.time64("us")
    if pa.types.is_duration(kind):
        return pa.duration("us")
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_in_microseconds(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_in_microseconds(kind.key_type), _in_microseconds(kind.item_type))
    values = _in_microseconds(kind.value_type)
    return values if pa.types.is_dictionary(kind) else pa.large_list(values)
