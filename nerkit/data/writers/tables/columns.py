"""The columns that a table takes over from the input: those of its tables, and the keys of ``meta``."""

import datetime
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from nerkit.data.document import Document
from nerkit.data.io.cells import Header, IsoDate, IsoDatetime, OtherCells, as_text

Kind = Literal["text", "boolean", "integer", "long integer", "float", "date", "datetime"]

_KINDS: dict[type, Kind] = {
    bool: "boolean",
    int: "integer",
    float: "float",
    IsoDate: "date",
    IsoDatetime: "datetime",
}
_WIDER_KINDS: dict[frozenset[Kind], Kind] = {
    frozenset(["integer", "float"]): "float",
    frozenset(["integer", "long integer"]): "long integer",
    frozenset(["date", "datetime"]): "datetime",
}
_INT64 = range(-(2**63), 2**63)
EXACT_AS_FLOAT = range(1 - 10**15, 10**15)
"""The integers of up to 15 digits, which a float or a spreadsheet keeps. Others are never made floats."""


@dataclass(frozen=True)
class Column:
    """``source`` is the column's name in the input, or None for one of nerkit's own."""

    name: str
    kind: Kind = "text"
    source: str | None = None

    def typed(self, value: Any) -> Any:
        """A JSON value as this column holds it, or None for an empty cell."""
        if value is None:
            return None
        if self.kind == "text":
            return as_text(value)
        if self.kind == "date":
            return datetime.date.fromisoformat(value)
        if self.kind == "datetime":
            return datetime.datetime.fromisoformat(value)
        return float(value) if self.kind == "float" else value


@dataclass
class InputColumns:
    """The input's columns, gathered from its documents.

    ``kinds`` has the kinds of value that were seen under each name, in the order of the input.
    ``text_names`` and ``id_names`` are the columns from which the documents' texts and ids came. Once
    ``is_complete`` is set, the whole input has been seen, and a document adds nothing.
    """

    kinds: dict[str, set[Kind]] = field(default_factory=dict)
    text_names: set[str] = field(default_factory=set)
    id_names: set[str] = field(default_factory=set)
    is_complete: bool = False
    _latest_header: Header | None = None

    def add(self, document: Document) -> None:
        if self.is_complete:
            return
        meta = document.meta
        if isinstance(meta, OtherCells) and meta.header is not self._latest_header:
            self._add_header(meta.header)
        for name, value in meta.items():
            kinds = self.kinds.setdefault(str(name), set())
            if value is not None:
                kinds.add(_kind_of(value))

    def _add_header(self, header: Header) -> None:
        self._latest_header = header
        for name in header.names:
            self.kinds.setdefault(name, set())
        self.text_names.add(header.text)
        self.kinds[header.text].add("text")
        if header.id is not None:
            self.id_names.add(header.id)
            self.kinds[header.id].add("text")

    def columns(self, beside: Iterable[Column], but: Collection[str] = ()) -> list[Column]:
        """The input's columns. One whose name is taken by a column ``beside`` them gets ``input_`` first."""
        columns = []
        used = {column.name for column in beside}
        for name, kinds in self.kinds.items():
            if name not in but:
                free_name = name
                while free_name in used or (free_name != name and free_name in self.kinds):
                    free_name = f"input_{free_name}"
                used.add(free_name)
                kind = next(iter(kinds)) if len(kinds) == 1 else _WIDER_KINDS.get(frozenset(kinds), "text")
                columns.append(Column(free_name, kind, name))
        return columns

    def cell(self, name: str, id: str | None, text: str, meta: Mapping[str, Any]) -> Any:
        """What the document with these parts has in the input's column ``name``."""
        if name in meta:
            return meta[name]
        if name in self.text_names:
            return text
        return id if name in self.id_names else None


def _kind_of(value: Any) -> Kind:
    if type(value) is int and value not in EXACT_AS_FLOAT:
        return "long integer" if value in _INT64 else "text"
    return _KINDS.get(type(value), "text")
