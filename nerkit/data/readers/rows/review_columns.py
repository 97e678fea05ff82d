"""Finding the columns that a table of predictions has for its reviewer."""

import re
from collections.abc import Iterable
from dataclasses import replace

from nerkit.data.io.cells import (
    CONCEPT_COLUMNS,
    CORRECTED_CONCEPT,
    CORRECTED_LABEL,
    ENTITY_META,
    SENTENCE_START,
    STATUS,
    STATUSES,
    VERDICT,
    Row,
    as_text,
)
from nerkit.data.readers.rows.columns import START_NAME
from nerkit.data.readers.rows.head import Head, plain_name
from nerkit.data.readers.rows.verdict_words import is_verdict_word

_FILLED_BY_REVIEWER = (VERDICT, CORRECTED_LABEL, CORRECTED_CONCEPT)
VERDICT_HEADING = re.compile(r"verdicts?\b.*", re.DOTALL)
_MODELS_STATUS = re.compile(rf'"{STATUS}": ?"({"|".join(STATUSES)})"')
OUR_NAMES = (
    "document",
    "label",
    "text",
    "fragments",
    "score",
    "sentence",
    STATUS,
    ENTITY_META,
    *CONCEPT_COLUMNS,
)


def review_columns(head: Head, document_column: int | None) -> dict[str, int]:
    """The position of each such column, by the name that nerkit gives it. Other tables have none."""
    found: dict[str, int] = {}
    for column, cell in enumerate(head.cells):
        name = plain_name(cell).replace(" ", "_")
        # An input's column may differ from nerkit's own only in its case.
        if name in (*_FILLED_BY_REVIEWER, SENTENCE_START) and (name not in found or cell == name):
            found[name] = column
    if VERDICT not in found and (renamed := _renamed_verdicts(head, has_others=bool(found))):
        found[VERDICT] = renamed[0]
    # Without offsets the rows are no entities, and these columns may judge whole texts.
    has_offsets = bool(head.named(START_NAME) or head.named(re.compile("fragments")))
    if not has_offsets or not (VERDICT in found or found.keys() >= {CORRECTED_LABEL, SENTENCE_START}):
        return {}
    # An input or an attribute may be called "verdict" too, so that name alone is not enough.
    if found.keys() == {VERDICT} and not _is_about_entities(head, found[VERDICT], document_column):
        return {}
    if STATUS in head.names and _is_models_status(head, head.names.index(STATUS), found.get(VERDICT)):
        found[STATUS] = head.names.index(STATUS)
    return found


def with_our_names(head: Head) -> Head:
    """The head with nerkit's own spellings, if a reviewer has tidied them up, as in "Entity Meta"."""
    cells = list(head.cells)
    for column, cell in enumerate(cells):
        name = plain_name(cell).replace(" ", "_")
        if name in OUR_NAMES and name not in cells:
            cells[column] = name
    return replace(head, cells=cells)


def has_verdicts(rows: Iterable[Row], columns: dict[str, int]) -> bool:
    """Whether the reviewer has filled in any cell."""
    own = [columns[name] for name in _FILLED_BY_REVIEWER if name in columns]
    return any(as_text(cells[column]).strip() for _, cells in rows for column in own if column < len(cells))


def _renamed_verdicts(head: Head, has_others: bool) -> list[int]:
    """The columns such as "Verdict (Anna)", but not an input's "verdict_date"."""
    inputs_start = head.names.index(ENTITY_META) if ENTITY_META in head.names else len(head.cells)
    return [
        column
        for column in head.named(VERDICT_HEADING)
        if (has_others or column < inputs_start)
        and (any(map(is_verdict_word, head.values(column))) or (has_others and not head.values(column)))
    ]


def _is_models_status(head: Head, column: int, verdict_column: int | None) -> bool:
    """The input may have a ``status`` of its own, and the reviewer may have written over the model's."""
    return (
        all(cell in STATUSES for cell in head.values(column))
        or column + 1 == verdict_column
        or any(_MODELS_STATUS.search(as_text(cell)) for _, cells in head.below for cell in cells)
    )


def _is_about_entities(head: Head, column: int, document_column: int | None) -> bool:
    """Whether a column called "verdict" is the reviewer's, where nerkit's others for review are missing."""
    names = list(map(plain_name, head.cells))
    # nerkit leaves that name to another column only in a table of gold, whose scores are all empty.
    if {"text", "sentence"} <= set(names) and ("score" not in names or head.values(names.index("score"))):
        return True
    rows = [cells for _, cells in head.below if len(cells) >= len(head.cells)]
    if document_column is None or any(f'"{VERDICT}":' in as_text(cell) for cells in rows for cell in cells):
        return False
    pairs = {(as_text(cells[document_column]), as_text(cells[column])) for cells in rows}
    return len(pairs) > len({document for document, _ in pairs})
