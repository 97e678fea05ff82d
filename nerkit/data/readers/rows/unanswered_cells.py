"""Reading back the column in which a table says what a model's answer lacks."""

from copy import copy
from dataclasses import replace
from typing import Any

from nerkit.data.document import Document
from nerkit.data.io.literals import parse_nested
from nerkit.data.io.problems import Place, excerpt
from nerkit.data.readers.rows.entities import is_missing
from nerkit.data.unanswered import DROPPED, UNANSWERED, Unanswered, meta_with_unanswered, with_unanswered


def with_answer_cells(document: Document, place: Place) -> Document:
    """A row's document with these cells as the values that they were, and annotated only where answered."""
    if UNANSWERED not in document.meta and DROPPED not in document.meta:
        return document
    meta = copy(document.meta)
    if isinstance(count := meta.get(DROPPED), str | float) and str(count).removesuffix(".0").isdecimal():
        meta[DROPPED] = int(float(count))
    # The column is there for every row once one document needs it.
    for key in (UNANSWERED, DROPPED):
        if is_missing(meta.get(key)):
            meta.pop(key, None)
    document = replace(document, meta=meta)
    if UNANSWERED not in meta:
        return document
    parts = _parts_in(meta[UNANSWERED])
    if parts is None:
        place.warn(
            "unanswered parts not readable",
            f"'{UNANSWERED}' holds {excerpt(meta[UNANSWERED])}, which was cut or changed, so all of the text "
            "is read as unanswered. A table that is written with --rows documents has the whole cell.",
        )
        parts = [Unanswered(0, len(document.text), "the table does not say which parts have no answer")]
    # Verdicts, and Parquet's column of what was annotated, already say what is known.
    if document.annotated_only is not None or document.entities is None:
        return replace(document, meta=meta_with_unanswered(meta, parts))
    return with_unanswered(document, parts)


def _parts_in(cell: Any) -> list[Unanswered] | None:
    members = parse_nested(cell)
    if not isinstance(members, list):
        return None
    parts = []
    for member in members:
        match member:
            case {"start": int(start), "end": int(end), "reason": str(reason)} if 0 <= start <= end:
                parts.append(Unanswered(start, end, reason))
            case _:
                return None
    return parts
