"""The concepts and attributes in a row that stands for an entity."""

import re
from typing import Any

from nerkit.data.entity_meta import USUAL_FLAGS
from nerkit.data.io.cells import ATTRIBUTE_PREFIX, CONCEPT_COLUMNS, ENTITY_META, ID_SEPARATOR, as_text
from nerkit.data.io.literals import parse_nested
from nerkit.data.io.problems import excerpt
from nerkit.data.mentions.concepts import is_concept
from nerkit.data.readers.rows.head import Head, plain_name

_IDS_NAME = re.compile(r"concepts?|concept ids?|cuis?")
_WHOLE_NUMBER = re.compile(r"^(\d{4,})\.0$")
_TRUE_OR_FALSE = {"true": True, "false": False}
_FLAG_SPELLINGS = _TRUE_OR_FALSE | {"yes": True, "y": True, "x": True, "1": True, "1.0": True}
_FLAG_SPELLINGS |= {"no": False, "n": False, "0": False, "0.0": False}


class MetaCells:
    """Finds the columns that belong in an entity's ``meta``, and reads them.

    Args:
        head: The start of the table.
        is_ours: Whether nerkit wrote it. Its attributes then lie between ``score`` and ``sentence``, and the
            columns after ``entity_meta`` are the input's.
    """

    def __init__(self, head: Head, is_ours: bool) -> None:
        names = head.names
        self._whole = names.index(ENTITY_META) if ENTITY_META in names else None
        ours_end = self._whole if is_ours else None
        between = (
            names[names.index("score") + 1 : names.index("sentence")] if is_ours and "score" in names else []
        )
        self._concept: dict[str, int] = {}
        self._attributes: dict[str, int] = {}
        for column, name in enumerate(names[:ours_end]):
            key = plain_name(name).replace(" ", "_")
            if key in CONCEPT_COLUMNS or (name not in between and _IDS_NAME.fullmatch(plain_name(name))):
                self._concept.setdefault(key if key in CONCEPT_COLUMNS else "concepts", column)
            elif name in between or name.startswith(ATTRIBUTE_PREFIX):
                self._attributes[name.removeprefix(ATTRIBUTE_PREFIX)] = column
            elif key in USUAL_FLAGS:
                self._attributes[key] = column
        whole = [] if self._whole is None else [self._whole]
        self.columns = {*self._concept.values(), *self._attributes.values(), *whole}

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
            spellings = _FLAG_SPELLINGS if name in USUAL_FLAGS else _TRUE_OR_FALSE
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
    ids, name = _ids_in(cells["concepts"]), as_text(cells.get("concept_name"))
    if isinstance(written := meta.get("concepts"), list):
        first = as_text(written[0]) if written else ""
        # A spreadsheet that takes an id for a number drops its zeros in front, and pandas may add a point.
        as_number = [str(int(first)), f"{int(first)}.0"] if first.isdecimal() else []
        if as_text(cells["concepts"]) in (first, *as_number):
            return
        # The id was corrected. The name, the score and the next best belong to the old one.
        meta["concepts"] = ids or []
        meta.pop("concept_score", None)
        if name == meta.pop("concept_name", None):
            name = ""
    elif ids is not None:
        meta["concepts"] = [*ids, *(_ids_in(cells.get("other_concepts")) or ())]
        if (score := score_in(cells.get("concept_score"))) is not None:
            meta["concept_score"] = score
    if name and ids:
        meta["concept_name"] = name


def score_in(cell: Any) -> float | None:
    text = as_text(cell).strip()
    try:
        # A spreadsheet in many languages saves a decimal comma.
        return float(text.replace(",", ".")) if text else None
    except ValueError:
        raise ValueError(f"the score {excerpt(text)} is not a number") from None


def _ids_in(cell: Any) -> list[str] | None:
    """None for an empty cell, which nobody linked. ``[]`` says that there is no concept."""
    value = parse_nested(cell)
    if not as_text(value).strip():
        return None
    parts = value if isinstance(value, list) else as_text(value).split(ID_SEPARATOR)
    # pandas turns a column of numbers into floats if it has an empty cell. An ICD-9 code such as 250.0 is
    # shorter.
    ids = (_WHOLE_NUMBER.sub(r"\1", as_text(part).strip()) for part in parts)
    return list(filter(is_concept, ids))
