"""Workbooks, and which of their sheets is read."""

from collections.abc import Iterator
from contextlib import contextmanager

from overrides import override

from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import DataError, option_choices
from nerkit.data.io.tables.workbooks import Workbook, open_workbook
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.file import Evidence, Sample
from nerkit.data.readers.tables.head import Wanted, has_known_name, read_head
from nerkit.data.readers.tables.table import Table, TableReader
from nerkit.errors import suggest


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
        with open_workbook(file) as book:
            sheet = self._sheet_to_read(book, file, wanted)
            rows = iter(()) if sheet is None else book.rows(sheet)
            yield read_head(rows, self.header_row, wanted), rows

    def _sheet_to_read(self, book: Workbook, file: DataFile, wanted: Wanted) -> str | None:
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
            choices = option_choices("sheet", chosen)
            raise DataError(f"it has the sheets {_listed(chosen)}. Choose one with {choices}.")
        if others := [sheet for sheet in filled if sheet != chosen[0]]:
            file.at().warn(
                "sheet left out",
                f"the sheet '{chosen[0]}' is read, and not {_listed(others)}. "
                f"Choose another with {option_choices('sheet', others)}.",
            )
        return chosen[0]


def _listed(sheets: list[str]) -> str:
    return ", ".join(f"'{sheet}'" for sheet in sheets)
