"""The writers of tables: a module for each format, their base class, and the columns of the input."""

from nerkit.data.writers.tables import csv, excel, parquet  # noqa: F401 (This registers them.)
