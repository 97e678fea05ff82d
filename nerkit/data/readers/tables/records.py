"""Tables with lists in their cells. They are JSON records in another file, so those readers read them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from overrides import override

from nerkit.config.building import build
from nerkit.config.signatures import arguments
from nerkit.data.document import Document
from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import Place
from nerkit.data.io.tables.cells import Row, as_json_value
from nerkit.data.io.tables.literals import parse_nested
from nerkit.data.readers.auto import file_readers
from nerkit.data.readers.base import DatasetReader, Purpose
from nerkit.data.readers.file import Evidence, FileReader, Sample
from nerkit.data.readers.tables.head import Head, is_empty

TOKEN_LISTS = "huggingface"
"""The format of a list of tokens with a list of tags."""


class AsRecords(DataFile):
    """A table's rows as the records of a JSON file, under the table's own name and row numbers.

    Args:
        file: The table's file, beside which a reader may look for others.
        head: The start of the table.
        rows: The rows below the header, each with a cell for every column or with none.
        keys: The columns that the records hold under a usual key, such as ``text``, and not their own name.
    """

    def __init__(self, file: DataFile, head: Head, rows: Iterable[Row], keys: Mapping[int, str]) -> None:
        super().__init__(file.path, file.name)
        self.suffix = ".jsonl"
        self._head = head
        self._rows = rows
        names = head.names
        own_names = [f"input_{name}" if name in keys.values() else name for name in names]
        self._keys = [keys.get(column, name) for column, name in enumerate(own_names)]
        empty_columns = {column for column in range(len(names)) if not head.values(column)}
        self._nested = {c for c in head.list_columns | empty_columns if self._keys[c] != "id"}

    def __str__(self) -> str:
        return self._head.place.file

    @override
    def head(self, size: int = 0, *, one_line: bool = False) -> str:
        return "".join(json.dumps(record) + "\n" for _, record in self._as_records(self._head.below))

    @override
    def records(self, under: str | None = None) -> Iterator[tuple[Place, dict[str, Any]]]:
        return self._as_records(self._rows)

    @override
    def values(self, under: str | None = None) -> Iterator[tuple[Place, Any]]:
        return self.records()

    def _as_records(self, rows: Iterable[Row]) -> Iterator[tuple[Place, dict[str, Any]]]:
        for place, cells in rows:
            if is_empty(cells):
                continue
            record = {}
            for column, (key, cell) in enumerate(zip(self._keys, cells, strict=False)):
                if column not in self._nested:
                    record[key] = as_json_value(cell)
                elif not is_empty([cell]):
                    record[key] = parse_nested(cell)
            yield place, record


def format_of_records(records: AsRecords) -> str | None:
    """The one format that knows these records. The native one is left out: a row is read as that anyway."""
    sample = Sample(records)
    answers = {name: reader.recognizes(sample) for name, reader in file_readers().items() if name != "jsonl"}
    known = [name for name, answer in answers.items() if answer is True or (answer or 0) >= Evidence.CONTENT]
    return known[0] if len(known) == 1 else None


def record_documents(
    records: AsRecords, format: str, options: Mapping[str, Any], purpose: Purpose | None
) -> Iterator[Document]:
    """Read the records in a format, with those of the table's options that its reader has."""
    accepted = arguments(DatasetReader.by_name(format))
    given = {option: value for option, value in options.items() if option in accepted and value is not None}
    reader = build(DatasetReader, {**given, "type": format}).used_for(purpose)
    assert isinstance(reader, FileReader)
    return reader.read_file(records)
