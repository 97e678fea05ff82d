"""What a reviewer's verdict and corrections say of the entity in one row."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from nerkit.data.document import Entity
from nerkit.data.entity_meta import concepts_of
from nerkit.data.io.cells import CORRECTED_CONCEPT, CORRECTED_LABEL, VERDICT, as_text
from nerkit.data.io.problems import excerpt
from nerkit.data.readers.rows.meta_cells import ids_in
from nerkit.data.readers.rows.slips import doubt_about_label, plain_label
from nerkit.data.readers.rows.verdict_words import NO, UNSURE, YES, verdict_of, word_in


class BadCell(ValueError):
    """A fault of the cell in the column of this name or position. The message continues "the cell ..."."""

    def __init__(self, column: str | int, message: str) -> None:
        super().__init__(message)
        self.column = column


class Judgement(NamedTuple):
    """The entity that a row shows to be right, and the one that it shows to be wrong."""

    confirmed: Entity | None = None
    rejected: Entity | None = None


def judge(predicted: Entity, cells: dict[str, Any], labels: Collection[str]) -> Judgement:
    """What a row says. A correction counts with a yes, a no or an empty verdict, since all three are usual.

    Args:
        predicted: The row's entity, with the concept and the attributes that the row shows.
        cells: The row's cells, by the names of their columns.
        labels: All labels in the table.
    """
    verdict = _verdict_in(cells.get(VERDICT))
    label = _label_in(cells.get(CORRECTED_LABEL), labels)
    ids = ids_in(cells.get(CORRECTED_CONCEPT))
    has_new_label = label not in (None, predicted.label)
    has_new_concept = ids is not None and not _are_same_ids(ids, concepts_of(predicted))
    if label is None and ids is None:
        return Judgement(predicted if verdict == YES else None, predicted if verdict == NO else None)
    if verdict == UNSURE:
        raise BadCell(VERDICT, "is unsure, but the row has a correction. Clear one of them")
    if verdict == NO and not (has_new_label or has_new_concept):
        column = CORRECTED_CONCEPT if label is None else CORRECTED_LABEL
        raise BadCell(column, "repeats the prediction that the verdict rejects. Clear one of them")

    meta = dict(predicted.meta)
    if has_new_concept or (has_new_label and ids is None):
        # The predicted concept was chosen for the old label.
        meta = {key: value for key, value in meta.items() if key not in ("concepts", "concept_name")}
    if has_new_concept:
        meta["concepts"] = ids
    confirmed = replace(predicted, label=label or predicted.label, meta=meta)
    return Judgement(confirmed, predicted if has_new_label else None)


def _verdict_in(cell: Any) -> int | None:
    verdict = verdict_of(cell)
    if verdict is None and word_in(cell):
        raise BadCell(VERDICT, f"holds {excerpt(as_text(cell))}. Write yes, no or unsure")
    return verdict


def _label_in(cell: Any, labels: Collection[str]) -> str | None:
    """The label as the table spells it, or else a new one that is like none of the table's."""
    written = as_text(cell).strip()
    if not written or written in labels:
        return written or None
    by_spelling = {plain_label(label): label for label in sorted(labels)}
    if plain_label(written) in by_spelling:
        return by_spelling[plain_label(written)]
    if doubt := doubt_about_label(written, labels):
        raise BadCell(CORRECTED_LABEL, doubt)
    return written


def _are_same_ids(typed: list[str], predicted: list[str] | None) -> bool:
    """Zeros in front do not count, since a spreadsheet drops them from what it takes for a number."""
    return predicted is not None and [id.lstrip("0") for id in typed] == [id.lstrip("0") for id in predicted]
