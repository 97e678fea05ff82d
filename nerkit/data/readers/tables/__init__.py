"""The readers of CSV, TSV, Parquet, Arrow, Excel and data frames, in which a row is a document or a token."""

from nerkit.data.readers.tables import csv, excel, parquet  # noqa: F401 (This registers them.)
