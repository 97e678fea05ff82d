"""The rows below a table's header: fitting each to its width, and what makes one a broken record."""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from nerkit.data.io.cells import FailedCell, Row, as_text
from nerkit.data.io.problems import Place, excerpt
from nerkit.data.readers.rows.head import Head, is_empty


def rows_below(head: Head, rest: Iterator[Row], needed: Collection[int] = ()) -> Iterator[Row]:
    """All the rows below the header, fitted to its width. Those above it are reported.

    A row that lacks a value in one of the ``needed`` columns, through some fault, is a broken record.
    """
    if head.above:
        place, cells = head.above[0]
        example = excerpt(" ".join(map(as_text, cells)).strip())
        place.warn(
            "rows above the header",
            f"{len(head.above)} row(s) above the header are not read, such as {example}.",
        )
    return _without_failed_cells(_fitted(head, chain(head.below, rest), needed), needed)


def _fitted(head: Head, rows: Iterator[Row], needed: Collection[int]) -> Iterator[Row]:
    """The rows, each with a cell for every column, or with none if it is a blank line."""
    width = len(head.cells)
    named_width = max((index for index, name in enumerate(head.cells, 1) if name.strip()), default=0)
    follows_row = False
    for place, cells in rows:
        # Words that stop short of the text's column are most likely the next line of the text above.
        goes_on_text = follows_row and 0 < len(cells) <= min(needed, default=0) and " " in cells[0].strip()
        follows_row = not is_empty(cells)
        if goes_on_text:
            place.refuse(
                f"the row has {len(cells)} cell(s) where the header has {width}. If a text runs over "
                "several lines, put it in double quotes. Leave out a note with --skip-broken"
            )
        elif len(cells) == width:
            if width > 1 and cells == head.cells and head.place.line:
                place.warn("repeated header", "this row repeats the header, and is not read.")
            else:
                yield place, cells
        elif is_empty(cells):
            yield place, []
        elif len(cells) < width:
            if len(cells) < named_width:
                place.warn(
                    "short row",
                    f"the row has {len(cells)} cell(s) where the header has {width}, and the rest are read "
                    "as empty. If a text runs over several lines, put it in double quotes.",
                )
            yield place, cells + [""] * (width - len(cells))
        elif is_empty(cells[width:]):
            yield place, cells[:width]
        else:
            place.refuse(
                f"the row has {len(cells)} cells where the header has {width}. Put double quotes around "
                "any cell that holds the delimiter"
            )


def _without_failed_cells(rows: Iterator[Row], needed: Collection[int]) -> Iterator[Row]:
    for place, cells in rows:
        if FailedCell not in map(type, cells):
            yield place, cells
            continue
        with place:
            yield place, [_checked(cell, column in needed, place) for column, cell in enumerate(cells)]


def _checked(cell: Any, is_needed: bool, place: Place) -> Any:
    if not isinstance(cell, FailedCell):
        return cell
    if is_needed:
        raise ValueError(
            f"{cell.problem}. A spreadsheet takes a text that starts with = + or - for a formula. Mend the "
            "cell and save the workbook again, or leave the row out with --skip-broken"
        )
    place.warn("cell without a value", f"{cell.problem}, and is read as empty.")
    return None
