import json
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

from overrides import override

from nerkit.data.document import Document
from nerkit.data.io.cells import as_json_value
from nerkit.data.records import to_record
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.tables.columns import Column
from nerkit.data.writers.tables.table import RowUnit, TableWriter, bytes_of

_NATIVE_KEYS = ("id", "text", "entities", "tokens", "sentences", "pos", "meta", "annotated_only")
# A row group ends at either size, which bounds the memory.
_GROUP_ROWS = 10_000
_GROUP_CHARACTERS = 20_000_000


@DatasetWriter.register("parquet")
class ParquetWriter(TableWriter):
    """A table in Parquet. A document's row has the native format's keys, and then the input's columns.

    Args:
        rows: What a row is: one of the ``documents``, or one of the ``entities``.
    """

    suffixes = (".parquet",)

    def __init__(self, rows: RowUnit = "documents") -> None:
        super().__init__(rows)
        self.holds_coverage = rows == "documents"

    @override
    def document_columns(self) -> list[Column]:
        inputs = self.input_columns
        already_there = (inputs.text_names & {"text"}) | (inputs.id_names & {"id"})
        own = [Column(key) for key in _NATIVE_KEYS]
        return own + inputs.columns(beside=own, but=already_there)

    @override
    def document_cells(self, document: Document) -> list[Any]:
        record = to_record(document)
        # As JSON, since their keys differ from one document to the next.
        for holder in (record, *record.get("entities", ())):
            for key in holder.keys() & {"meta", "annotated_only"}:
                holder[key] = json.dumps(holder[key], default=as_json_value)
        return [record.get(key) for key in _NATIVE_KEYS]

    @override
    def write_table(self, columns: Sequence[Column], rows: Iterator[list[Any]], stream: TextIO) -> None:
        import pyarrow as pa
        from pyarrow import parquet

        types = {
            "text": pa.string(),
            "boolean": pa.bool_(),
            "integer": pa.int64(),
            "long integer": pa.int64(),
            "float": pa.float64(),
            "date": pa.date32(),
            "datetime": pa.timestamp("us"),
        }
        fields = {column.name: types[column.kind] for column in columns}
        if self.rows == "documents":
            spans = pa.list_(pa.list_(pa.int64()))
            place = {"label": pa.string(), "fragments": spans, "start": pa.int64(), "end": pa.int64()}
            entity = pa.struct(place | {"text": pa.string(), "score": pa.float64(), "meta": pa.string()})
            fields |= {"entities": pa.list_(entity), "tokens": spans, "sentences": spans}
            fields["pos"] = pa.list_(pa.string())
        schema = pa.schema(fields)
        with parquet.ParquetWriter(bytes_of(stream), schema) as file:
            for group in _row_groups(rows):
                file.write_table(pa.table(list(map(list, zip(*group, strict=True))), schema=schema))


def _row_groups(rows: Iterator[list[Any]]) -> Iterator[list[list[Any]]]:
    group: list[list[Any]] = []
    characters = 0
    for row in rows:
        group.append(row)
        characters += sum(len(cell) for cell in row if isinstance(cell, str))
        if len(group) >= _GROUP_ROWS or characters >= _GROUP_CHARACTERS:
            yield group
            group = []
            characters = 0
    if group:
        yield group
