"""The rows of CSV and TSV. Python's csv module streams, leaves every cell text, and knows its line."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nerkit.data.io.files import DataFile
from nerkit.data.io.limits import MAX_RECORD
from nerkit.data.io.problems import Place
from nerkit.data.io.tables.cells import Row


@dataclass(frozen=True)
class Dialect:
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


def joins_whole_rows(cells: Sequence[str]) -> bool:
    """Whether each line of a row with tabs would be a whole row too, if its quotes were ordinary text.

    A text that starts with a quote then runs on to a later one that ends with a quote, such as ``5 foot 3"``.
    """
    lines = [line for line in re.split(r"[\r\n]+", "\t".join(cells)) if line]
    return len(cells) > 1 and len(lines) > 1 and all(line.count("\t") == len(cells) - 1 for line in lines)


def delimited_rows(file: DataFile, dialect: Dialect, trust_quotes: bool = True) -> Iterator[Row]:
    """The rows of the file. One whose quotes are wrong is a broken record.

    Args:
        file: The file.
        dialect: How it is divided.
        trust_quotes: If not, a row that `joins_whole_rows` is a broken record too.
    """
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
            if trust_quotes or reader.line_num == place.line or not joins_whole_rows(cells):
                yield place, cells
            else:
                place.refuse(
                    f"a quote opens here and closes on line {reader.line_num}, but each of those lines looks "
                    "like a row. If quotes are ordinary text in this file, add --option quoted=false. If "
                    "the lines are one cell, add --option quoted=true"
                )
