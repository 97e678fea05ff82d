"""Parquet and Arrow, whose columns have names and types of their own. pyarrow reads them."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from overrides import override

from nerkit.data.io.cells import Row, as_json_value
from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import DataError, Place
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.file import Evidence, Sample
from nerkit.data.readers.rows.head import Wanted, named_head
from nerkit.data.readers.tables.table import Table, TableReader

ROWS_AT_ONCE = 1024
_ARROW_FILE = b"ARROW1"
_LFS_POINTER = b"version https://git-lfs"
_Namer = Callable[[Any], Any]


@DatasetReader.register("parquet")
class ParquetReader(TableReader):
    """A table in Parquet, with a row for each document or each token."""

    suffixes: ClassVar[tuple[str, ...]] = (".parquet",)
    _is_typed = True

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        return sample.file.suffix in cls.suffixes and not sample.is_json

    @contextmanager
    @override
    def open_table(self, file: DataFile, wanted: Wanted) -> Iterator[Table]:
        rows = self._rows(file)
        yield named_head(rows), rows

    def _rows(self, file: DataFile) -> Iterator[Row]:
        """The names of the columns, and then each row."""
        from pyarrow import parquet

        with _opened(file, "Parquet") as handle, parquet.ParquetFile(handle, pre_buffer=False) as table:
            batches = table.iter_batches(ROWS_AT_ONCE, use_threads=False)
            yield from self._batch_rows(table.schema_arrow, batches, str(file))

    def _batch_rows(self, schema: Any, batches: Iterable[Any], name: str) -> Iterator[Row]:
        """The `_rows` of Arrow's record batches or tables. Bytes stay bytes, since they may be text."""
        # Hugging Face's metadata names the numbered tags, unless the user has.
        features = _features(schema) if self._options.tag_names is None else {}
        namers = [_namer_of(features.get(column)) for column in schema.names]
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


@DatasetReader.register("arrow")
class ArrowReader(ParquetReader):
    """A table in Arrow or Feather, such as the folder that ``datasets`` makes with ``save_to_disk``."""

    suffixes = (".arrow", ".feather")

    @override
    def _rows(self, file: DataFile) -> Iterator[Row]:
        from pyarrow import ipc

        with _opened(file, "Arrow") as handle:
            is_stream = handle.read(len(_ARROW_FILE)) != _ARROW_FILE  # ``datasets`` saves a stream.
            handle.seek(0)
            with ipc.open_stream(handle) if is_stream else ipc.open_file(handle) as table:
                batches = table if is_stream else map(table.get_batch, range(table.num_record_batches))
                yield from self._batch_rows(table.schema, batches, str(file))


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


def _namer_of(feature: Any) -> _Namer | None:
    """What puts names for the numbers in a value of this feature. None if it has no ``ClassLabel``.

    A list has been spelled ``Sequence``, ``List``, ``LargeList`` and ``[feature]``, and a ``Sequence`` of
    objects is stored as one object of lists. So the value's own lists are followed, and not the feature's.
    """
    if isinstance(feature, list):
        return _namer_of(feature[0]) if feature else None
    if not isinstance(feature, dict):
        return None
    if isinstance(names := feature.get("names"), list) and feature.get("_type") == "ClassLabel":
        # A number without a name stays, such as the -1 of a test split whose tags are withheld.
        return _through_lists(lambda n: names[n] if type(n) is int and 0 <= n < len(names) else n)
    if isinstance(feature.get("_type"), str):
        return _namer_of(feature.get("feature"))
    fields = {key: namer for key, member in feature.items() if (namer := _namer_of(member))}

    def name_fields(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: fields[key](member) if key in fields else member for key, member in value.items()}

    return _through_lists(name_fields) if fields else None


def _through_lists(namer: _Namer) -> _Namer:
    def name(value: Any) -> Any:
        return [name(member) for member in value] if isinstance(value, list) else namer(value)

    return name
