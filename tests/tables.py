"""Saving small tables in each format."""

import csv
import io
import json

import pyarrow as pa
import xlsxwriter
from pyarrow import ipc, parquet


def as_csv(rows, delimiter=","):
    content = io.StringIO()
    csv.writer(content, delimiter=delimiter).writerows(rows)
    return content.getvalue()


def as_workbook(fill):
    """A workbook with one sheet, which ``fill(book, sheet)`` writes."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        fill(book, book.add_worksheet())
    return content.getvalue()


def rows_as_workbook(rows):
    return as_workbook(lambda _, sheet: [sheet.write_row(n, 0, row) for n, row in enumerate(rows)])


def arrow_table(records, features=None):
    table = pa.Table.from_pylist(records)
    if features is None:
        return table
    return table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})


def as_parquet(records, features=None):
    content = io.BytesIO()
    parquet.write_table(arrow_table(records, features), content)
    return content.getvalue()


def as_arrow(records, features=None, new=ipc.new_stream):
    content = io.BytesIO()
    table = arrow_table(records, features)
    with new(content, table.schema) as writer:
        writer.write_table(table)
    return content.getvalue()
