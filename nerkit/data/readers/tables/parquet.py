"""Parquet and Arrow, whose columns have names and types of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar

from overrides import override

from nerkit.data.io.files import DataFile
from nerkit.data.io.tables.arrow import arrow_rows, parquet_rows
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.file import Evidence, Sample
from nerkit.data.readers.tables.head import Wanted, named_head
from nerkit.data.readers.tables.table import Table, TableReader


@DatasetReader.register("parquet")
class ParquetReader(TableReader):
    """A table in Parquet, with a row for each document or each token."""

    suffixes: ClassVar[tuple[str, ...]] = (".parquet",)
    _is_typed = True

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        return sample.file.suffix in cls.suffixes and not sample.is_json

    @contextmanager
    @override
    def open_table(self, file: DataFile, wanted: Wanted) -> Iterator[Table]:
        rows = parquet_rows(file, class_names=self.tag_names is None)
        yield named_head(rows), rows


@DatasetReader.register("arrow")
class ArrowReader(ParquetReader):
    """A table in Arrow or Feather, such as the folder that ``datasets`` makes with ``save_to_disk``."""

    suffixes = (".arrow", ".feather")

    @contextmanager
    @override
    def open_table(self, file: DataFile, wanted: Wanted) -> Iterator[Table]:
        rows = arrow_rows(file, class_names=self.tag_names is None)
        yield named_head(rows), rows
