import datetime
import math
import shutil
from collections.abc import Collection, Iterator, Sequence
from typing import Any, TextIO

from overrides import override

from nerkit.data.io.cells import CORRECTED_CONCEPT, CORRECTED_LABEL, VERDICT, as_json_value, as_text
from nerkit.data.io.problems import DataError
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.tables.columns import EXACT_AS_FLOAT, Column
from nerkit.data.writers.tables.table import Entry, TableWriter, bytes_of
from nerkit.scratch import scratch_folder

# Excel's own limits.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767
_FIRST_YEAR = 1901

_ADVICE = "Write .csv or .parquet, which have no such limit."
_WIDTHS = {"text": 30, "concept_name": 30, "sentence": 80, "entity_summary": 60}
_WIDTHS |= {"start": 8, "end": 8, "score": 8, CORRECTED_LABEL: 18, CORRECTED_CONCEPT: 20}
_COLUMN_WIDTH = 14
_VERDICTS = ("yes", "no", "unsure")
_LONGEST_DROP_DOWN = 255
# The document, the label and the entity's words stay in view beside the verdict.
_FROZEN_COLUMNS = 3


@DatasetWriter.register("excel")
class ExcelWriter(TableWriter):
    """An Excel workbook with one sheet. Text is stored as text, so none of it is a formula or a link."""

    suffixes = (".xlsx",)

    @override
    def check(self, entry: Entry, name: str, row_count: int) -> None:
        if row_count >= MAX_ROWS:
            raise DataError(f"document {name} is past Excel's limit of {MAX_ROWS:,} rows. {_ADVICE}")
        own_cells = [cell for row in entry.rows for cell in row]
        for cell in [entry.id, entry.text, *entry.meta.values(), *own_cells] if entry.rows else ():
            # Excel counts UTF-16 units.
            length = len(as_text(as_json_value(cell)).encode("utf-16-le")) // 2
            if length > MAX_CELL:
                raise DataError(
                    f"document {name} needs a cell of {length:,} characters, and Excel's limit is "
                    f"{MAX_CELL:,}. {_ADVICE}"
                )

    @override
    def write_table(self, columns: Sequence[Column], rows: Iterator[list[Any]], stream: TextIO) -> None:
        import xlsxwriter

        if len(columns) > MAX_COLUMNS:
            raise DataError(
                f"there are {len(columns):,} columns, and Excel's limit is {MAX_COLUMNS:,}. {_ADVICE}"
            )
        target = bytes_of(stream)
        # A zip file is written with seeks, which a pipe or gzip cannot do.
        with scratch_folder() as folder:
            path = folder / "table.xlsx"
            with xlsxwriter.Workbook(
                path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
            ) as book:
                sheet = _Sheet(book, self.rows)
                sheet.write_header(columns, self.input_columns.text_names)
                is_for_review = Column(VERDICT) in columns
                if is_for_review:
                    sheet.style_for_review(columns)
                labels = set(self.labels)
                number = 0
                for number, row in enumerate(rows, 1):
                    for index, value in enumerate(row):
                        sheet.write_cell(number, index, value)
                    # The row of a document that has no answer has no label.
                    if is_for_review and (label := row[columns.index(Column("label"))]):
                        labels.add(label)
                if is_for_review and number:
                    sheet.add_menus(columns, number, labels)
            with path.open("rb") as finished:
                shutil.copyfileobj(finished, target)


class _Sheet:
    """A worksheet that is told each cell's type, which XlsxWriter's ``write`` would guess from the text."""

    def __init__(self, book: Any, name: str) -> None:
        self._cells = book.add_worksheet(name)
        self._plain = book.add_format()
        self._wrapped = book.add_format({"text_wrap": True})
        # As text, so that Excel keeps the zeros of an id that is typed in.
        self._to_fill = book.add_format({"num_format": "@", "bg_color": "#FFF8DC"})
        self._bold = book.add_format({"bold": True})
        self._date = book.add_format({"num_format": "yyyy-mm-dd"})
        self._datetime = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write_header(self, columns: Sequence[Column], text_names: set[str]) -> None:
        self._cells.freeze_panes(1, 0)
        for index, column in enumerate(columns):
            is_wide = column.name in text_names or column.kind == "datetime"
            width = _WIDTHS.get(column.name, _WIDTHS["text"] if is_wide else _COLUMN_WIDTH)
            self._cells.set_column(index, index, width)
            self._write_text(0, index, column.name, self._bold)

    def style_for_review(self, columns: Sequence[Column]) -> None:
        """Wrap the sentences, and tint the reviewer's columns. It must come before the rows."""
        self._cells.freeze_panes(1, _FROZEN_COLUMNS)
        styles = dict.fromkeys([VERDICT, CORRECTED_LABEL, CORRECTED_CONCEPT], self._to_fill)
        for name, style in (styles | {"sentence": self._wrapped}).items():
            if Column(name) in columns:
                index = columns.index(Column(name))
                self._cells.set_column(index, index, _WIDTHS.get(name, _COLUMN_WIDTH), style)

    def add_menus(self, columns: Sequence[Column], last_row: int, labels: Collection[str]) -> None:
        """Add filters, and drop-downs that also let the reviewer type something else."""
        self._cells.autofilter(0, 0, last_row, len(columns) - 1)
        for name, choices in ((VERDICT, list(_VERDICTS)), (CORRECTED_LABEL, sorted(labels))):
            # Excel keeps the list as one quoted text with commas, in which a quote could begin a formula.
            is_plain = all(choice.isprintable() and not {*choice} & {*',"'} for choice in choices)
            if is_plain and len(",".join(choices)) <= _LONGEST_DROP_DOWN:
                index = columns.index(Column(name))
                menu = {"validate": "list", "source": choices, "show_error": False}
                self._cells.data_validation(1, index, last_row, index, menu)

    def write_cell(self, row: int, column: int, value: Any) -> None:
        if value is None or value == "":
            return
        if isinstance(value, bool):
            self._cells.write_boolean(row, column, value)
        elif isinstance(value, datetime.date) and value.year >= _FIRST_YEAR:
            style = self._datetime if isinstance(value, datetime.datetime) else self._date
            self._cells.write_datetime(row, column, value, style)
        elif (isinstance(value, float) and math.isfinite(value)) or (
            isinstance(value, int) and value in EXACT_AS_FLOAT
        ):
            self._cells.write_number(row, column, value)
        else:
            # Also the numbers and dates that Excel would change.
            self._write_text(row, column, as_text(as_json_value(value)), None)

    def _write_text(self, row: int, column: int, text: str, style: Any) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and put it in the file unescaped.
            self._cells.write_rich_string(row, column, text[0], self._plain, text[1:])
        else:
            self._cells.write_string(row, column, text, style)
