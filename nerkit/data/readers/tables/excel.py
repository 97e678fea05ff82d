"""Workbooks, and which of their sheets is read. calamine holds that whole sheet in memory."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, repeat
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from overrides import override

from nerkit.data.io.cells import FailedCell, Row, as_json_value, column_letters
from nerkit.data.io.files import DataFile
from nerkit.data.io.limits import MAX_CELLS, MAX_SPARSE_CELLS, check_zip
from nerkit.data.io.problems import DataError, Place, option_for
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.file import Evidence, Sample
from nerkit.data.readers.rows.head import Wanted, has_known_name, read_head
from nerkit.data.readers.tables.sheet_xml import SheetFacts, facts_of
from nerkit.data.readers.tables.table import Table, TableReader
from nerkit.errors import suggest

_EXACT_INTEGERS = 1e15
# A sheet is sparse if it has more cells than this for each that is filled.
_SPARSENESS = 50


class _Workbook:
    """An open workbook. ``sheets`` are the names of its sheets of cells, and ``visible`` those on show.

    ``first_columns`` has the number of the first filled column of each sheet whose rows have been read.
    """

    def __init__(self, book: Any, archive: zipfile.ZipFile | None, name: str) -> None:
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        self._book = book
        self._archive = archive
        self._name = name
        self.first_columns: dict[str, int] = {}
        worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets: list[str] = [sheet.name for sheet in worksheets]
        self.visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]

    def rows(self, sheet: str) -> Iterator[Row]:
        from python_calamine import CellError

        name = f"{self._name}, sheet '{sheet}'" if len(self.sheets) > 1 else self._name
        facts = facts_of(self._archive, sheet) if self._archive else SheetFacts()
        _check_extent(facts, Place(name))
        cells = self._book.get_sheet_by_name(sheet, load_merged_cells=False)
        if not cells.height:
            return
        # calamine gives the empty rows above a table, but not the empty columns before it.
        first_column = self.first_columns[sheet] = cells.start[1] + 1

        def cell(value: Any, row: int, column: int) -> Any:
            error = value.value if isinstance(value, CellError) else None
            if error or (row, column) in facts.uncomputed:
                return FailedCell.at(f"{column_letters(column)}{row}", error)
            return facts.exact.get((row, column)) or _plain(value)

        # It also leaves out the last rows if they hold only formulas without values.
        lacking = max((row for row, _ in facts.uncomputed), default=0) - (cells.end[0] + 1)
        rows = chain(cells.iter_rows(preserve_errors=True), repeat([""] * cells.width, lacking))
        for row, values in enumerate(rows, 1):
            numbered = enumerate(values, first_column)
            yield Place(name, row, "row"), [cell(value, row, column) for column, value in numbered]


@DatasetReader.register("excel")
class ExcelReader(TableReader):
    """A sheet of an Excel or OpenDocument workbook, with a row for each document or each token.

    Args:
        sheet: The name of the sheet. By default, the only one that holds texts or tokens.
        header_row: The row of the header, or 0 if there is none. By default, the first as wide as the table.
    """

    suffixes = (".xlsx", ".xlsm", ".xls", ".ods")

    def __init__(self, sheet: str | None = None, header_row: int | None = None) -> None:
        self.sheet = sheet
        self.header_row = header_row

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        return Evidence.SUFFIX if sample.file.suffix in cls.suffixes and not sample.is_json else Evidence.NONE

    @contextmanager
    @override
    def open_table(self, file: DataFile, wanted: Wanted) -> Iterator[Table]:
        with _open_workbook(file) as book:
            sheet = self._sheet_to_read(book, file, wanted)
            rows = iter(()) if sheet is None else book.rows(sheet)
            head = read_head(rows, self.header_row, wanted)
            if head is not None and sheet is not None:
                head = replace(head, sheet=sheet, first_column=book.first_columns[sheet])
            yield head, rows

    def _sheet_to_read(self, book: _Workbook, file: DataFile, wanted: Wanted) -> str | None:
        """None if every sheet is empty."""
        if self.sheet is not None:
            if self.sheet not in book.sheets:
                raise DataError(f"there is no sheet '{self.sheet}'. {suggest(self.sheet, book.sheets)}")
            return self.sheet
        if len(book.sheets) == 1:
            return book.sheets[0]
        heads = {sheet: read_head(book.rows(sheet), wanted=wanted) for sheet in book.sheets}
        filled = {sheet: head for sheet, head in heads.items() if head}
        if not filled:
            return None
        shown = [sheet for sheet in filled if sheet in book.visible] or list(filled)
        named = [sheet for sheet in shown if has_known_name(filled[sheet].cells, wanted)]
        # A sheet of remarks is often one column under a heading such as "Notes".
        chosen = [sheet for sheet in named if len(filled[sheet].cells) > 1] or named or shown
        if len(chosen) > 1:
            choices = option_for("sheet", *chosen)
            raise DataError(f"it has the sheets {_listed(chosen)}. Choose one with {choices}.")
        if others := [sheet for sheet in filled if sheet != chosen[0]]:
            file.at().warn(
                "sheet left out",
                f"the sheet '{chosen[0]}' is read, and not {_listed(others)}. "
                f"Choose another with {option_for('sheet', *others)}.",
            )
        return chosen[0]


def _listed(sheets: list[str]) -> str:
    return ", ".join(f"'{sheet}'" for sheet in sheets)


@contextmanager
def _open_workbook(file: DataFile) -> Iterator[_Workbook]:
    """The workbook, once it is known to be within the limits."""
    from python_calamine import CalamineError, CalamineWorkbook

    with file.seekable_bytes() as handle, ExitStack() as stack:
        archive = None
        if handle.read(2) == b"PK":  # The older .xls is not compressed.
            check_zip(handle, file.at(), "Save the sheet as CSV.")
            archive = stack.enter_context(zipfile.ZipFile(handle))
        handle.seek(0)
        try:
            with CalamineWorkbook.from_filelike(handle) as book:
                yield _Workbook(book, archive, str(file))
        except (CalamineError, ParseError, DefusedXmlException) as error:
            raise DataError(
                f"this cannot be read as a workbook ({error!s:.200}). It may be damaged, protected by a "
                "password, or text under this name, which needs --format csv.",
                file.at(),
            ) from error


def _plain(value: Any) -> Any:
    """A workbook has only floats, and calamine gives an empty cell as empty text."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_INTEGERS:
        return int(value)
    return None if value == "" else as_json_value(value)


def _check_extent(facts: SheetFacts, place: Place) -> None:
    """calamine allocates the whole rectangle, so one stray cell far from the table would fill the memory."""
    size = facts.last_row * facts.last_column
    reach = f"the sheet reaches column {column_letters(max(1, facts.last_column))} and row {facts.last_row:,}"
    if size > MAX_CELLS:
        cause = f"{reach}, which is past the limit of {MAX_CELLS:,} cells"
    elif size > max(MAX_SPARSE_CELLS, _SPARSENESS * facts.filled_count):
        cause = (
            f"{reach}, with only {facts.filled_count:,} cells filled. That is past the limit of "
            f"{MAX_SPARSE_CELLS:,} cells for a nearly empty sheet"
        )
    else:
        return
    raise DataError(f"{cause}. Delete any stray cells there, or save the table alone as CSV.", place)
