"""The start of a table: which row is its header, and what its columns are called."""

import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from nerkit.data.io.cells import Row, as_text, column_letters
from nerkit.data.io.literals import is_nested
from nerkit.data.io.problems import DataError, Place, option_for

SAMPLED_ROWS = 100

TEXT_NAME = re.compile(
    r"(\w+ )?text|(body|content|post|message|review|comment|note|abstract|sentence|tweet|description|"
    r"narrative)s?"
)
TOKEN_NAME = re.compile(r"tokens?|words?|form")
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")
_LIST_OF_WORDS = re.compile(r"""\s*[\[{][^'"]*['"]""")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_PROSE_WORDS = 4
_LISTED_NAMES = 30
_MOST_TITLE_ROWS = 10
NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ T-]*")

Wanted = str | re.Pattern[str] | None
"""What is expected in a header: a name, or a pattern for a `plain_name`. None is a text or a token."""


def plain_name(name: str) -> str:
    """``PostID``, ``post_id`` and ``Post id`` are all ``post id``."""
    return _WORD_BREAK.sub(" ", name).strip().lower()


def is_empty(cells: Sequence[Any]) -> bool:
    return not any(cell is not None and (not isinstance(cell, str) or cell.strip()) for cell in cells)


def extent(cells: Sequence[Any]) -> int:
    """The number of cells up to the last that is filled."""
    return max((index for index, cell in enumerate(cells, 1) if not is_empty([cell])), default=0)


@dataclass(frozen=True)
class Head:
    """A table's first rows, divided at its header.

    Args:
        place: The header's place.
        cells: The header's cells, as text.
        above: The rows before it that are not empty, such as a title.
        below: The first rows after it.
        is_certain: Whether the user or the format says that this is the header.
        sheet: The name of a workbook's sheet.
        first_column: The number in that sheet of the table's first column, counted from 1.
    """

    place: Place
    cells: list[str]
    above: list[Row]
    below: list[Row]
    is_certain: bool = False
    sheet: str | None = None
    first_column: int = 1

    @property
    def names(self) -> list[str]:
        """A name for each column. One that has none, or the name of another, gets its position."""
        names: dict[str, None] = {}
        for index, cell in enumerate(self.cells):
            name = cell.strip() or f"column_{index}"
            while name in names:
                name = f"{name}_{index}"
            names[name] = None
        return list(names)

    def named(self, pattern: re.Pattern[str]) -> list[int]:
        """The columns whose `plain_name` is of this pattern."""
        return [index for index, cell in enumerate(self.cells) if pattern.fullmatch(plain_name(cell))]

    def values(self, column: int) -> list[Any]:
        """The filled cells of a column, in the first rows."""
        cells = (row[column] for _, row in self.below if column < len(row))
        return [cell for cell in cells if not is_empty([cell])]

    def holds_prose(self, column: int) -> bool:
        return _are_prose(self.values(column))

    @cached_property
    def list_columns(self) -> set[int]:
        """The columns whose cells are mostly lists or objects, which CSV and Excel hold as text."""
        columns = {column: self.values(column) for column in range(len(self.cells))}
        for column in self.named(TEXT_NAME):
            if all(isinstance(cell, str) and not _LIST_OF_WORDS.match(cell) for cell in columns[column]):
                del columns[column]  # A text may be "[1]".
        return {column for column, cells in columns.items() if sum(map(is_nested, cells)) * 2 > len(cells)}

    def find(self, name: str, option: str) -> int:
        """The column that the user gave ``option``: by name, in any case, or by its position from 0."""
        names = self.names
        if name in names:
            return names.index(name)
        alike = [index for index, other in enumerate(names) if plain_name(other) == plain_name(name)]
        if len(alike) == 1:
            return alike[0]
        if name.isdecimal() and int(name) < len(names):
            return int(name)
        raise self.question(f"there is no column '{name}'", option)

    def cell_names(self, rows: Sequence[Row]) -> Callable[[Place, int], str]:
        """What names the cell at a place and a column of ``rows``, as a spreadsheet would show it."""
        # In CSV, a row whose cells have line breaks takes up several lines.
        row_numbers = {}
        extra_lines = 0
        for place, cells in [*self.above, (self.place, self.cells), *rows]:
            row_numbers[place] = (place.line or 0) - extra_lines
            if place.unit == "line":
                extra_lines += sum(len(_LINE_BREAK.findall(as_text(cell))) for cell in cells)
        names = self.names

        def name(place: Place, column: int) -> str:
            address = f"{column_letters(self.first_column + column)}{row_numbers[place]}"
            if self.sheet is not None:
                return f"cell {address} ({names[column]}) of sheet '{self.sheet}'"
            if place.unit == "line":
                return f"cell {address} ({names[column]}, line {place.line})"
            return f"'{names[column]}' in row {place.line}"

        return name

    def question(self, cause: str, option: str, likely: Sequence[int] = ()) -> DataError:
        """The error that asks for ``option``, and spells it out for each of the ``likely`` columns."""
        choices = [self.names[column] for column in likely] or ["NAME"]
        names = ", ".join(f"'{name:.40}'" for name in self.names[:_LISTED_NAMES])
        more = " and more" if len(self.cells) > _LISTED_NAMES else ""
        message = f"{cause}. The columns are {names}{more}. Choose one with {option_for(option, *choices)}."
        if not self.is_certain:
            message += (
                " If this row is not the header, add --option header_row=N, or --option header_row=0 where "
                "there is none."
            )
        return DataError(message, self.place)


def read_head(rows: Iterator[Row], header_row: int | None = None, wanted: Wanted = None) -> Head | None:
    """Take the first rows from ``rows``. None is a table with nothing in it.

    Args:
        rows: The table.
        header_row: The number of the header's row or line, or 0 if there is none. By default it is found.
        wanted: What is expected in the header.
    """
    first: list[Row] = []
    filled_count = 0
    for place, cells in rows:
        # One empty row stands for a run of them, so that no run can fill the sample.
        if not is_empty(cells) or (first and not is_empty(first[-1][1])) or len(cells) == 1:
            first.append((place, cells))
        filled_count += not is_empty(cells) and (place.line or 0) >= (header_row or 0)
        if filled_count > SAMPLED_ROWS:
            break
    filled = [index for index, (_, cells) in enumerate(first) if not is_empty(cells)]
    if not filled:
        return None
    if header_row == 0:
        width = max(len(cells) for _, cells in first)
        return Head(first[filled[0]][0], [f"column_{index}" for index in range(width)], [], first, True)
    if header_row is None:
        position = _header_position(first, filled, wanted)
    else:
        numbered = [index for index in filled if first[index][0].line == header_row]
        if not numbered:
            raise DataError(
                f"row {header_row} is empty or past the end, so it is not the header. The first row that is "
                f"filled is --option header_row={first[filled[0]][0].line}."
            )
        position = numbered[0]
    place, cells = first[position]
    above = [first[index] for index in filled if index < position]
    return Head(
        place, [as_text(cell) for cell in cells], above, first[position + 1 :], header_row is not None
    )


def named_head(rows: Iterator[Row]) -> Head:
    """The head of a table whose first row is known to be the header."""
    place, names = next(rows)
    return Head(place, names, [], list(islice(rows, SAMPLED_ROWS)), is_certain=True)


def has_known_name(cells: Sequence[Any], wanted: Wanted = None) -> bool:
    """Whether a cell is ``wanted``, or else one of the usual names of a column of texts or tokens."""
    names = [plain_name(cell) for cell in cells if isinstance(cell, str) and len(cell) < 1000]
    if isinstance(wanted, re.Pattern):
        return any(map(wanted.fullmatch, names))
    if wanted is not None and not wanted.isdecimal():
        return plain_name(wanted) in names
    return any(TEXT_NAME.fullmatch(name) or TOKEN_NAME.fullmatch(name) for name in names)


def _header_position(rows: Sequence[Row], filled: Sequence[int], wanted: Wanted) -> int:
    """The header is the first row that is as wide as those below it, which a title or a note is not."""
    extents = [extent(rows[index][1]) for index in filled]
    named = [index for index in filled if has_known_name(rows[index][1], wanted)]
    if named == [filled[0]]:
        return filled[0]
    wide = [
        index
        for order, index in enumerate(filled)
        if extents[order] >= statistics.median_low(extents[order + 1 :] or [0])
    ]
    if wide[0] in named:
        return wide[0]
    if not isinstance(wanted, re.Pattern):
        # A title can be as wide as the table, as in "Exported on,2024-03-05", or above a single column.
        for index in filled[:_MOST_TITLE_ROWS]:
            if index > wide[0] and index in named and _displaces(rows, index, wide[0]):
                return index
    # Notes above a narrow table are as wide as it is, but an empty row sets them apart.
    set_apart = [
        index
        for index in wide
        if index in named and (wanted or (is_empty(rows[index - 1][1]) and not _has_prose(rows[index][1])))
    ]
    return (set_apart or wide)[0]


def _displaces(rows: Sequence[Row], index: int, earlier: int) -> bool:
    """Whether a row with a known name is plainly the header, and an earlier row as wide only a title."""
    names, earlier_names = ([plain_name(as_text(cell)) for cell in rows[i][1]] for i in (index, earlier))
    between = [cells for _, cells in rows[earlier + 1 : index] if not is_empty(cells)]
    if any(map(_has_prose, [names, *between])) or any(map(NUMBER_OR_DATE.fullmatch, names)):
        return False
    if extent(names) == 1:
        # A post may be the one word "Note", but hardly "text" or "post_text".
        return not between and (names[0].endswith("text") or as_text(rows[index][1][0]).islower())
    if "id" in earlier_names:
        return False
    below = [cells for _, cells in rows[index + 1 :] if not is_empty(cells)]
    text_columns = [column for column, name in enumerate(names) if has_known_name([name])]
    return "id" in names or any(
        _are_prose([cells[column] for cells in below if column < len(cells)]) for column in text_columns
    )


def _has_prose(cells: Sequence[Any]) -> bool:
    return any(_are_prose([cell]) for cell in cells)


def _are_prose(cells: Sequence[Any]) -> bool:
    word_counts = [len(cell.split()) for cell in cells if isinstance(cell, str)]
    return bool(word_counts) and statistics.mean(word_counts) >= _PROSE_WORDS
