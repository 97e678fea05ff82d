"""The concepts and attributes in a row that stands for an entity."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from nerkit.data.entity_meta import USUAL_FLAGS
from nerkit.data.io.cells import ATTRIBUTE_PREFIX, CONCEPT_COLUMNS, ENTITY_META, ID_SEPARATOR, Row, as_text
from nerkit.data.io.literals import parse_nested
from nerkit.data.io.problems import excerpt
from nerkit.data.mentions.concepts import is_concept
from nerkit.data.readers.rows.head import Head, plain_name

_IDS_NAME = re.compile(r"concepts?|concept ids?|cuis?")
_IN_THOUSANDS = re.compile(r"\d{1,3}([,.'\s]\d{3})+")
_WHOLE_NUMBER = re.compile(r"^(\d{4,})\.0$")
# A spreadsheet saves CSV with the booleans of its own language.
_TRUE_OR_FALSE = dict.fromkeys(["true", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], True)
_TRUE_OR_FALSE |= dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], False)
_FLAG_SPELLINGS = _TRUE_OR_FALSE | {"yes": True, "y": True, "x": True, "1": True, "1.0": True}
_FLAG_SPELLINGS |= {"no": False, "n": False, "0": False, "0.0": False}


class MetaCells:
    """Finds the columns that belong in an entity's ``meta``, and reads them.

    Args:
        head: The start of the table.
        is_ours: Whether nerkit wrote it. Its attributes then lie between ``score`` and ``sentence``, and the
            columns after ``entity_meta`` are the input's.
        but: The columns that are known to hold something else.
    """

    def __init__(self, head: Head, is_ours: bool, but: Collection[int] = ()) -> None:
        names = head.names
        self._whole = names.index(ENTITY_META) if ENTITY_META in names else None
        ours_end = self._whole if is_ours else None
        has_bounds = is_ours and {"score", "sentence"} <= set(names)
        between = names[names.index("score") + 1 : names.index("sentence")] if has_bounds else []
        self._names = names
        self._concept: dict[str, int] = {}
        self._attributes: dict[str, int] = {}
        self._flags: set[str] = set()
        self.written_ids: set[str] = set()
        for column, name in enumerate(names[:ours_end]):
            key = plain_name(name).replace(" ", "_")
            if column in but:
                continue
            if key in CONCEPT_COLUMNS or (name not in between and _IDS_NAME.fullmatch(plain_name(name))):
                self._concept.setdefault(key if key in CONCEPT_COLUMNS else "concepts", column)
            elif name in between or name.startswith(ATTRIBUTE_PREFIX):
                self._attributes[name.removeprefix(ATTRIBUTE_PREFIX)] = column
            elif key in USUAL_FLAGS:
                self._attributes[key] = column

    @property
    def columns(self) -> set[int]:
        whole = [] if self._whole is None else [self._whole]
        return {*self._concept.values(), *self._attributes.values(), *whole}

    def find_by_name(self, rows: Sequence[Row]) -> None:
        """Go by what ``entity_meta`` holds and not by position, since a reviewer moves and adds columns."""
        wholes = [] if self._whole is None else [parse_nested(cells[self._whole]) for _, cells in rows]
        metas = [meta for meta in wholes if isinstance(meta, dict)]
        attributes = [meta["attributes"] for meta in metas if isinstance(meta.get("attributes"), dict)]
        pairs = [pair for own in attributes for pair in own.items()]
        written = {name for name, _ in pairs}
        choices = {name for name, value in pairs if not isinstance(value, bool)}
        self._flags = {*written, *USUAL_FLAGS} - choices
        names = self._names
        self._attributes = {
            name: column
            for name, column in self._attributes.items()
            if name in USUAL_FLAGS or names[column].startswith(ATTRIBUTE_PREFIX)
        }
        for name in sorted(written):
            # It has the prefix where one of nerkit's own columns has its name.
            for spelling in (ATTRIBUTE_PREFIX + name, name):
                alike = [
                    column for column, own in enumerate(names) if plain_name(own) == plain_name(spelling)
                ]
                if alike:
                    self._attributes[name] = names.index(spelling) if spelling in names else alike[0]
                    break
        if any("concepts" in meta for meta in metas):
            self._concept = {name: names.index(name) for name in CONCEPT_COLUMNS if name in names}
        lists = [meta.get("concepts") for meta in metas]
        if self._whole is None and self.concept_column is not None:
            lists = [ids_in(cells[self.concept_column]) for _, cells in rows]
        self.written_ids = {as_text(id) for ids in lists if isinstance(ids, list) for id in ids}

    @property
    def concept_column(self) -> int | None:
        return self._concept.get("concepts")

    def unclear_flag_in(self, cells: list[Any]) -> int | None:
        """The column of a flag that is neither true nor false in this row. Call `find_by_name` first."""
        for name, column in self._attributes.items():
            if name in self._flags and as_text(cells[column]).strip().lower() not in ("", *_FLAG_SPELLINGS):
                return column
        return None

    def shown_in(self, cells: list[Any]) -> dict[str, Any]:
        """What a reviewer saw of a row's ``meta``: the first concept, and the attributes in columns."""
        meta = self.of(cells)
        shown = {}
        if "concepts" in self._concept and isinstance(meta.get("concepts"), list):
            # In gold each id is right, so the next best must go.
            in_cell = ids_in(cells[self._concept["concepts"]]) or []
            shown["concepts"] = meta["concepts"][: max(1, len(in_cell))]
            if meta.get("concept_name"):
                shown["concept_name"] = meta["concept_name"]
        attributes = meta["attributes"] if isinstance(meta.get("attributes"), dict) else {}
        attributes = {name: value for name, value in attributes.items() if name in self._attributes}
        return shown | {"attributes": attributes} if attributes else shown

    def of(self, cells: list[Any]) -> dict[str, Any]:
        """A row's ``meta``. A column of its own counts before ``entity_meta``, since it may be corrected."""
        whole = None if self._whole is None else parse_nested(cells[self._whole])
        if as_text(whole).strip() and not isinstance(whole, dict):
            raise ValueError(f"'{ENTITY_META}' holds {excerpt(whole)} where a JSON object belongs")
        meta = dict(whole) if isinstance(whole, dict) else {}
        _add_concepts(meta, {key: cells[column] for key, column in self._concept.items()})

        attributes = dict(meta["attributes"]) if isinstance(meta.get("attributes"), dict) else {}
        for name, column in self._attributes.items():
            cell = as_text(cells[column]).strip()
            spellings = _FLAG_SPELLINGS if name in USUAL_FLAGS or name in self._flags else _TRUE_OR_FALSE
            value = spellings.get(cell.lower(), cell)
            if not cell:
                attributes.pop(name, None)
            # The writer fills in false for a flag that the entity lacked.
            elif value is not False or self._whole is None or name in attributes:
                attributes[name] = value
        return meta | {"attributes": attributes} if attributes or "attributes" in meta else meta


def _add_concepts(meta: dict[str, Any], cells: dict[str, Any]) -> None:
    """Put the cells of `CONCEPT_COLUMNS` into ``meta``, which holds what ``entity_meta`` had."""
    if "concepts" not in cells:
        return
    ids, name = ids_in(cells["concepts"]), as_text(cells.get("concept_name"))
    if isinstance(written := meta.get("concepts"), list):
        first = as_text(written[0]) if written else ""
        if _is_same_id(as_text(cells["concepts"]), first):
            return
        # The id was corrected. The name, the score and the next best belong to the old one.
        meta["concepts"] = ids or []
        meta.pop("concept_score", None)
        if name == meta.pop("concept_name", None):
            name = ""
    elif ids is not None:
        meta["concepts"] = [*ids, *(ids_in(cells.get("other_concepts")) or ())]
        if (score := score_in(cells.get("concept_score"))) is not None:
            meta["concept_score"] = score
    if name and ids:
        meta["concept_name"] = name


def _is_same_id(cell: str, written: str) -> bool:
    """A spreadsheet that takes an id for a number drops its zeros or groups its digits."""
    if written.isdecimal() and _IN_THOUSANDS.fullmatch(cell):
        cell = re.sub(r"\D", "", cell)
    if cell != written and re.fullmatch(r"[\d.]+", written) and re.fullmatch(r"[\d.,]+", cell):
        with suppress(InvalidOperation):
            return Decimal(cell.replace(",", ".")) == Decimal(written)
    return cell == written


def score_in(cell: Any) -> float | None:
    text = as_text(cell).strip()
    try:
        # A spreadsheet in many languages saves a decimal comma.
        return float(text.replace(",", ".")) if text else None
    except ValueError:
        raise ValueError(f"the score {excerpt(text)} is not a number") from None


def ids_in(cell: Any) -> list[str] | None:
    """None for an empty cell, which nobody linked. ``[]`` says that there is no concept."""
    value = parse_nested(cell)
    if not as_text(value).strip():
        return None
    parts = value if isinstance(value, list) else as_text(value).split(ID_SEPARATOR)
    # pandas turns a column of numbers into floats if it has an empty cell. An ICD-9 code such as 250.0 is
    # shorter.
    ids = (_WHOLE_NUMBER.sub(r"\1", as_text(part).strip()) for part in parts)
    return list(filter(is_concept, ids))
