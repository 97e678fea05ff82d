"""The readers of tables: a module for each format, and in `table` their base class.

A format only gives the cells of each row. What a row stands for is decided in ``readers/rows``.
"""

from nerkit.data.readers.tables import csv, excel, parquet  # noqa: F401 (This registers them.)
