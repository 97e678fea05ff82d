"""The results of nerkit's functions as pandas data frames."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TextIO

from overrides import override

from nerkit.annotation.auditing.findings import RECORD_KEYS, Audit
from nerkit.data.document import Document
from nerkit.data.writers.tables.columns import Column
from nerkit.data.writers.tables.table import RowUnit, TableWriter
from nerkit.errors import NerkitError, import_extra
from nerkit.reporting.scores import linking_rows

_SCORE_COLUMNS = ["label", "precision", "recall", "f1", "gold", "predicted", "correct"]
# Left to itself, pandas makes floats of integers that have an empty cell among them, and rounds long ids.
_DTYPES = {"integer": "Int64", "long integer": "Int64", "boolean": "boolean", "float": "float64"}


def to_frame(result: Any, rows: RowUnit = "entities") -> Any:
    """A result as a ``pandas.DataFrame``. This needs the ``pandas`` extra.

    - Documents give the columns that `nerkit.write` gives a table, with one for each key of their ``meta``.
    - The scores of `nerkit.score` or `nerkit.evaluate` give a row for each label, or on given entities
      for each linking accuracy, attribute and other key of ``meta``.
    - Those of `nerkit.train` give a row for each split and label.
    - An audit gives a row for each finding, and a sweep one for each point.

    Args:
        result: What one of those functions returned, a document, or any iterable of documents.
        rows: For documents, what has a row: each of their ``entities``, or each of the ``documents``.
    """
    pandas = import_extra("pandas", "pandas")
    if rows not in ("entities", "documents"):
        raise NerkitError(f"rows is 'entities' or 'documents', not {rows!r}.")
    if isinstance(result, Mapping):
        if "by_label" in result:
            return pandas.DataFrame(_by_label(result), columns=_SCORE_COLUMNS)
        if of_meta := _of_meta(result):
            return pandas.DataFrame([{"key": key, **row} for key, row in of_meta])
        splits = [name for name, part in result.items() if isinstance(part, Mapping) and "by_label" in part]
        if splits:
            scores = [{"split": split, **row} for split in splits for row in _by_label(result[split])]
            return pandas.DataFrame(scores, columns=["split", *_SCORE_COLUMNS])
    items = list(result) if isinstance(result, Iterable) else [result]
    if isinstance(result, Audit) or _all_have(items, "reasons"):
        return pandas.DataFrame(items, columns=RECORD_KEYS)
    if _all_have(items, "settings"):
        counted = [point | {"runs": len(point["runs"]), "failed": len(point["failed"])} for point in items]
        return pandas.json_normalize(counted)
    if not all(isinstance(item, Document) for item in items):
        raise NerkitError(
            "to_frame takes documents, or what score, evaluate, train, audit or sweep returned."
        )
    table = _TableInMemory(rows)
    table.write(items, io.StringIO())
    return pandas.DataFrame(
        {column.name: pandas.Series(cells, dtype=_DTYPES.get(column.kind)) for column, cells in table.cells}
    )


class _TableInMemory(TableWriter):
    """Keeps each column with its cells, instead of writing them."""

    @override
    def write_table(self, columns: Sequence[Column], rows: Iterator[list[Any]], stream: TextIO) -> None:
        table = list(rows)
        self.cells = [(column, [row[index] for row in table]) for index, column in enumerate(columns)]


def _by_label(scores: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"label": label, **row} for label, row in scores["by_label"].items()]


def _of_meta(scores: Mapping[str, Any]) -> list[tuple[str, Mapping[str, Any]]]:
    linking = [(f"linking, {name}", row) for name, row in linking_rows(scores)]
    return [*linking, *scores.get("by_attribute", {}).items(), *scores.get("by_meta", {}).items()]


def _all_have(items: Sequence[Any], key: str) -> bool:
    return bool(items) and all(isinstance(item, Mapping) and key in item for item in items)
