"""The start of a table: which row is its header, and which columns hold the text and the id."""

import re
import shlex
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.io.tables.cells import Row, as_text
from nerkit.data.io.tables.literals import is_nested

SAMPLED_ROWS = 100

TEXT_NAME = re.compile(
    r"(\w+ )?text|(body|content|post|message|review|comment|note|abstract|sentence|tweet|description|"
    r"narrative)s?"
)
TOKEN_NAME = re.compile(r"tokens?|words?|form")
_ID_NAMES = (re.compile(r"id"), re.compile(r"doc(ument)? ?id"), re.compile(r".+ id|pmid|u[ug]id|guid"))
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")
_PROSE_WORDS = 4
_LISTED_NAMES = 30
_MOST_TITLE_ROWS = 10
_OTHER_NAME = re.compile(r"(.+ )?(id|tags?|labels?)")
_IDENTIFIER = re.compile(r"[^\W\d]\w*_\w+|[a-z]+([A-Z][a-z]+)+")
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ T-]*")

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
    """

    place: Place
    cells: list[str]
    above: list[Row]
    below: list[Row]
    is_certain: bool = False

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

    def question(self, cause: str, option: str) -> DataError:
        names = ", ".join(f"'{name:.40}'" for name in self.names[:_LISTED_NAMES])
        more = " and more" if len(self.cells) > _LISTED_NAMES else ""
        message = f"{cause}. The columns are {names}{more}. Choose one with --option {option}=NAME."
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
    if not isinstance(wanted, re.Pattern):
        # A title can be as wide as the table, as in "Exported on,2024-03-05", or above a single column.
        for index in filled[:_MOST_TITLE_ROWS]:
            if index > wide[0] and index in named and _displaces(rows, index, wide[0], wide[0] in named):
                return index
    if wide[0] in named:
        return wide[0]
    # Notes above a narrow table are as wide as it is, but an empty row sets them apart.
    set_apart = [index for index in wide if index in named and (wanted or is_empty(rows[index - 1][1]))]
    return (set_apart or wide)[0]


def _displaces(rows: Sequence[Row], index: int, earlier: int, is_earlier_named: bool) -> bool:
    """Whether a row with a known name is plainly the header, and an earlier row as wide only a title."""
    names, earlier_names = ([plain_name(as_text(cell)) for cell in rows[i][1]] for i in (index, earlier))
    if names == earlier_names or any(_are_prose([name]) or _NUMBER_OR_DATE.fullmatch(name) for name in names):
        return False
    if extent(names) == 1:
        # A post may be the one word "Note", but hardly "text" or "post_text".
        is_plain_name = names[0].endswith("text") or as_text(rows[index][1][0]).islower()
        return is_plain_name and (not is_earlier_named or (index - earlier <= 2 and names[0] == "text"))
    text_columns = [column for column, name in enumerate(names) if has_known_name([name])]
    if text_columns and any(map(_OTHER_NAME.fullmatch, names)):
        return True
    below = [cells for _, cells in rows[index + 1 :] if not is_empty(cells)]
    return not is_earlier_named and any(
        _are_prose([cells[column] for cells in below if column < len(cells)]) for column in text_columns
    )


def _are_prose(cells: Sequence[Any]) -> bool:
    word_counts = [len(cell.split()) for cell in cells if isinstance(cell, str)]
    return bool(word_counts) and statistics.mean(word_counts) >= _PROSE_WORDS


def text_column_of(head: Head, name: str | None) -> int:
    """The column that the user named, or the only one that could be the text. Otherwise it asks."""
    column = obvious_text_column(head) if name is None else head.find(name, "text_column")
    if column is None:
        raise head.question("it is not obvious which column holds the text", "text_column")
    is_named_by_user = name is not None and (name in head.names or not name.isdecimal())
    if is_named_by_user or column in head.named(TEXT_NAME):
        return column
    if not _is_evident_header(head, column):
        raise DataError(
            f"it is not clear whether {excerpt(head.cells[column])} names a column or is the first text. Add "
            f"--option header_row=0 if there is no header, or --option header_row={head.place.line} if this "
            "row is the header.",
            head.place,
        )
    if name is None and len(head.cells) > 1:
        head.place.warn(
            "text column chosen",
            f"'{head.names[column]}' is read as the text, since no other column holds prose. "
            f"To be sure, add {option_for('text_column', head.names[column])}.",
        )
    return column


def option_for(option: str, value: str) -> str:
    """The flag that gives a reader's option this value, ready to be pasted into a shell."""
    return f"--option {shlex.quote(f'{option}={value}')}"


def _is_evident_header(head: Head, text_column: int) -> bool:
    """Whether a row that lacks the usual name of a text differs from those below. If not, it may be data."""
    heading = head.cells[text_column].strip()
    if head.is_certain or _IDENTIFIER.fullmatch(heading):
        return True
    others = {column: cell.strip() for column, cell in enumerate(head.cells) if column != text_column}
    if any(_NUMBER_OR_DATE.fullmatch(cell) or cell in head.values(column) for column, cell in others.items()):
        return False
    for column, cell in others.items():
        values = [as_text(value) for value in head.values(column)]
        is_above_numbers = bool(cell and values) and all(map(_NUMBER_OR_DATE.fullmatch, values))
        if is_above_numbers or _OTHER_NAME.fullmatch(plain_name(cell)):
            return True
    return any(cell.isalpha() for cell in others.values()) and heading.isalpha()


def obvious_text_column(head: Head) -> int | None:
    """The column that its name or its prose shows to be the text, if there is just one."""
    columns = range(len(head.cells))
    textual = [column for column in columns if column not in head.list_columns]
    named = [column for column in head.named(TEXT_NAME) if column in textual]
    exact = [column for column in named if plain_name(head.cells[column]) == "text"]
    prose = [column for column in textual if head.holds_prose(column)]
    if len(exact) == 1:
        is_left_empty = bool(prose) and not head.values(exact[0])
        return None if is_left_empty else exact[0]
    if len(named) == 1 and (named[0] in prose or not prose):
        return named[0]
    unnamed = [0] if len(head.cells) == 1 and textual else prose
    return unnamed[0] if not named and len(unnamed) == 1 else None


def id_column_of(head: Head, name: str | None, text_column: int) -> int | None:
    """The column that the user named, or the only one with the name of an id and no repeats."""
    if name is not None:
        return head.find(name, "id_column")
    for pattern in _ID_NAMES:
        columns = [column for column in head.named(pattern) if column != text_column]
        if pattern is _ID_NAMES[-1]:
            # A column such as user_id names something other than the row.
            columns = [column for column in columns if _are_distinct(head.values(column))]
        if columns:
            return columns[0] if len(columns) == 1 else None
    return None


def _are_distinct(values: Sequence[Any]) -> bool:
    return len(set(map(repr, values))) == len(values)
