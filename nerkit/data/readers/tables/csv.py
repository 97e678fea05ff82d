"""CSV and TSV: telling them from prose, telling their dialect, and reading their rows.

Python's csv module streams, leaves every cell text, and knows its line.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from overrides import override

from nerkit.data.io.cells import Row
from nerkit.data.io.files import DataFile
from nerkit.data.io.limits import MAX_RECORD
from nerkit.data.io.problems import Place
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.file import Evidence, Sample
from nerkit.data.readers.rows.columns import TableOptions
from nerkit.data.readers.rows.head import TEXT_NAME, Head, Wanted, extent, has_known_name, is_empty, read_head
from nerkit.data.readers.rows.tokens import token_columns_of
from nerkit.data.readers.tables.table import Table, TableReader
from nerkit.errors import ConfigError

_SAMPLED_CHARACTERS = 1 << 16
_TAB_SPELLINGS = ("tab", "\\t")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*?\n')  # Some programs write it for Excel.
_BARE_NAME = re.compile(r"(\w[\w #.-]{0,39})?")
_TABLE_SUFFIXES = (".csv", ".tsv")


@dataclass(frozen=True)
class _Dialect:
    """How a file is divided into cells.

    Args:
        delimiter: The character between cells.
        quoted: Whether double quotes enclose a cell. If not, they are text like any other.
        spaced: Whether a space follows each delimiter.
    """

    delimiter: str
    quoted: bool = True
    spaced: bool = False

    def parse(self, lines: Iterable[str], strict: bool) -> Any:
        # The module has one limit for the whole process, of 128 KiB unless it is raised.
        csv.field_size_limit(max(MAX_RECORD, csv.field_size_limit()))
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, quoting=quoting, skipinitialspace=self.spaced, strict=strict
        )

    def parse_start(self, text: str, strict: bool = False) -> Any:
        """The rows of a file's first characters, which may end inside a cell."""
        return self.parse(io.StringIO(text, newline=""), strict)


@DatasetReader.register("csv")
class CsvReader(TableReader):
    """A table in CSV, with a row for each document or each token.

    Args:
        delimiter: The character between cells. By default a comma, semicolon, tab or bar, as the file shows.
        quoted: Whether double quotes enclose cells. By default they do, unless a file with tabs shows not.
        header_row: The line of the header, or 0 if there is none. By default, the first as wide as the table.
    """

    suffixes = (".csv",)
    _delimited = True
    _delimiters: ClassVar[str] = ",;\t|"

    def __init__(
        self, delimiter: str | None = None, quoted: bool | None = None, header_row: int | None = None
    ) -> None:
        self.delimiter = "\t" if delimiter in _TAB_SPELLINGS else delimiter
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ConfigError(
                f"the delimiter is one character, such as ';', or 'tab'. It is not {delimiter!r}."
            )
        self.quoted = quoted
        self.header_row = header_row

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        if sample.is_json:
            return Evidence.NONE
        if sample.file.suffix in cls.suffixes:
            _, head = cls()._dialect(sample.text)
            return (
                Evidence.DECLARED if head and _says_what_it_holds(head, cls is TsvReader) else Evidence.SUFFIX
            )
        if sample.file.suffix in _TABLE_SUFFIXES:
            return Evidence.NONE
        return _evidence_without_a_suffix(sample, "\t" if cls is TsvReader else ",;")

    @contextmanager
    @override
    def open_table(self, file: DataFile, wanted: Wanted) -> Iterator[Table]:
        start = file.head(_SAMPLED_CHARACTERS)
        dialect, _ = self._dialect(start, wanted)
        rows = _delimited_rows(file, dialect, trust_quotes=bool(self.quoted) or dialect.delimiter != "\t")
        if _SEPARATOR_LINE.match(start):
            next(rows, None)
        yield read_head(rows, self.header_row, wanted), rows

    def _dialect(self, start: str, wanted: Wanted = None) -> tuple[_Dialect, Head | None]:
        """The dialect in which the file's first characters make the best table, and that table.

        csv.Sniffer counts characters, which the commas of the texts and a title row mislead.
        """
        declared = _SEPARATOR_LINE.match(start)
        delimiters = self.delimiter or (declared[1] if declared else self._delimiters)
        if delimiters == "\t" and not self.delimiter and "\t" not in start:
            # A spreadsheet may save CSV under the name that the file had. Only a header can show that.
            fits = {other: _fit(_head_of(start, _Dialect(other), self.header_row), wanted) for other in ",;"}
            delimiters += "".join(other for other, (named, wide, _, _) in fits.items() if named and wide)
        dialects = [_Dialect(delimiter, self._is_quoted(start, delimiter)) for delimiter in delimiters]
        heads = {dialect: _head_of(start, dialect, self.header_row, wanted) for dialect in dialects}
        dialect = max(dialects, key=lambda dialect: _fit(heads[dialect], wanted))
        head = heads[dialect]
        later_names = [name for name in head.cells[1:] if name] if head else []
        is_spaced = bool(later_names) and all(name.startswith(" ") for name in later_names)
        return replace(dialect, spaced=is_spaced), head

    def _is_quoted(self, start: str, delimiter: str) -> bool:
        """Many programs write tabs between cells and quote nothing, so a text may start with a quote."""
        if self.quoted is not None or delimiter != "\t":
            return self.quoted is not False
        try:
            rows = list(_Dialect(delimiter).parse_start(start, strict=True))
        except csv.Error as error:
            return len(start) == _SAMPLED_CHARACTERS and "end of data" in str(error)
        # Only a program that quotes its cells doubles a quote.
        return '""' in start or not any(map(_joins_whole_rows, rows))


@DatasetReader.register("tsv")
class TsvReader(CsvReader):
    """A table with tabs between its cells, and a row for each document or each token."""

    suffixes = (".tsv",)
    _delimiters = "\t"


def _head_of(
    start: str, dialect: _Dialect, header_row: int | None = None, wanted: Wanted = None
) -> Head | None:
    reader = dialect.parse_start(start)
    rows = ((Place("", reader.line_num), cells) for cells in reader)
    if _SEPARATOR_LINE.match(start):
        next(rows, None)
    # A given row may lie past the sample. Any row of the table shows the delimiter as well.
    return read_head(rows, 0 if header_row == 0 else None, wanted)


def _fit(head: Head | None, wanted: Wanted) -> tuple[bool, bool, float, int]:
    """Higher for a header with a known name, for several columns, and for rows as wide as the header."""
    if head is None:
        return False, False, 0.0, 0
    width = extent(head.cells)
    rows = [cells for _, cells in head.below if not is_empty(cells)]
    regular_share = sum(extent(cells) <= width <= len(cells) for cells in rows) / max(1, len(rows))
    return has_known_name(head.cells, wanted), width > 1, regular_share, width


def _says_what_it_holds(head: Head, tabbed: bool) -> bool:
    """Whether the header names texts or tokens. CoNLL files have tabs too, and may start with any word."""
    if any(cells[0].startswith("#") for _, cells in head.above) and tabbed:
        return False
    if tokens := token_columns_of(head, TableOptions()):
        return tokens.sentence is not None or not tabbed
    named = head.named(TEXT_NAME)
    if not tabbed:
        return bool(named)
    return any(" " in cell.strip() for column in named for cell in head.values(column)[:3])


def _evidence_without_a_suffix(sample: Sample, delimiters: str) -> Evidence:
    """Prose does not start with bare names, one of them like 'text', above rows of just that many cells."""
    first_line = sample.text.partition("\n")[0]
    for delimiter in delimiters:
        if delimiter not in first_line or not has_known_name(first_line.replace('"', "").split(delimiter)):
            continue
        head = _head_of(sample.text, _Dialect(delimiter))
        if head is None or head.above or not all(map(_BARE_NAME.fullmatch, head.cells)):
            continue
        widths = [len(cells) for _, cells in head.below if not is_empty(cells)]
        if len(sample.text) >= _SAMPLED_CHARACTERS:
            widths = widths[:-1]  # The last row may be cut.
        is_regular = extent(head.cells) > 1 and set(widths) == {len(head.cells)}
        if is_regular and _says_what_it_holds(head, delimiter == "\t"):
            return Evidence.DECLARED if len(widths) > 1 else Evidence.POSSIBLE
    return Evidence.NONE


def _joins_whole_rows(cells: Sequence[str]) -> bool:
    """Whether each line of a row with tabs would be a whole row too, if its quotes were ordinary text.

    A text that starts with a quote then runs on to a later one that ends with a quote, such as ``5 foot 3"``.
    """
    lines = [line for line in re.split(r"[\r\n]+", "\t".join(cells)) if line]
    return len(cells) > 1 and len(lines) > 1 and all(line.count("\t") == len(cells) - 1 for line in lines)


def _delimited_rows(file: DataFile, dialect: _Dialect, trust_quotes: bool = True) -> Iterator[Row]:
    """A row with wrong quotes is broken. Without ``trust_quotes``, so is one that `_joins_whole_rows`."""
    name = str(file)
    # Strictly, or a quote that is never closed would silently swallow the rows after it.
    reader = dialect.parse(file.raw_lines(), strict=True)
    while True:
        place = Place(name, reader.line_num + 1)
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            place.refuse(
                f"the quotes are wrong between here and line {reader.line_num} ({error}). Close the "
                "quote, and double any quote inside a quoted cell. If quotes are ordinary text in this "
                "file, add --option quoted=false"
            )
        else:
            if trust_quotes or reader.line_num == place.line or not _joins_whole_rows(cells):
                yield place, cells
            else:
                place.refuse(
                    f"a quote opens here and closes on line {reader.line_num}, but each of those lines looks "
                    "like a row. If quotes are ordinary text in this file, add --option quoted=false. If "
                    "the lines are one cell, add --option quoted=true"
                )
