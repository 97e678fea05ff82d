import csv
import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, TextIO

from overrides import override

from nerkit.data.io.cells import as_json_value, escape_formula
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.tables.columns import Column
from nerkit.data.writers.tables.table import TableWriter

_NEGATIVE_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]+)?")


@DatasetWriter.register("csv")
class CsvWriter(TableWriter):
    """A table in CSV. A cell that a spreadsheet would take for a formula gets an apostrophe in front."""

    suffixes = (".csv",)
    can_stream = True
    _dialect: ClassVar[dict[str, Any]] = {"quoting": csv.QUOTE_NONNUMERIC}

    @override
    def write_table(self, columns: Sequence[Column], rows: Iterator[list[Any]], stream: TextIO) -> None:
        # Without a byte-order mark, Excel takes a file for the system's legacy encoding. A pipe gets none.
        if stream.seekable() and stream.tell() == 0:
            stream.write("\ufeff")
        table = csv.writer(stream, **self._dialect)
        table.writerow([escape_formula(column.name) for column in columns])
        # A number in one of the input's columns was read as text, and must still be a number.
        are_inputs = [column.source is not None for column in columns]
        for row in rows:
            table.writerow(list(map(_inert, row, are_inputs)))


@DatasetWriter.register("tsv")
class TsvWriter(CsvWriter):
    """The same table as ``csv``, with tabs between its cells."""

    suffixes = (".tsv",)
    _dialect: ClassVar[dict[str, Any]] = {"delimiter": "\t"}


def _inert(value: Any, may_be_a_number: bool) -> Any:
    if not isinstance(value, str):
        return as_json_value(value)
    return value if may_be_a_number and _NEGATIVE_NUMBER.fullmatch(value) else escape_formula(value)
