"""What a reviewer's verdict and corrections say of the entity in one row."""

import difflib
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from nerkit.data.document import Entity
from nerkit.data.entity_meta import concepts_of
from nerkit.data.io.cells import CORRECTED_CONCEPT, CORRECTED_LABEL, VERDICT, as_text
from nerkit.data.io.problems import excerpt
from nerkit.data.readers.rows.meta_cells import ids_in

# A lone x is left out, since it is a tick to some and a cross to others. The last words of the first two
# lists are those of other languages, in which a spreadsheet also saves its booleans.
_YES = (
    "yes y accept accepted correct right true t 1 1.0 ok okay confirm confirmed approve approved keep good "
    "valid tp ✓ ✔ ✅ ☑ √ 👍 ja oui si sí sim wahr vrai verdadero verdadeiro vero waar"
)
_NO = (
    "no n reject rejected wrong incorrect false f 0 0.0 remove delete bad invalid fp ✗ ✘ ❌ ✖ ✕ ☒ 👎 "
    "nein non não nee falsch faux falso onwaar"
)
_UNSURE = "unsure ? maybe unknown unclear uncertain notsure dontknow skip ignore review n/a na"
_SPELLINGS = {word: verdict for verdict, words in enumerate((_YES, _NO, _UNSURE)) for word in words.split()}
YES, NO, UNSURE = range(3)
# White space, apostrophes, the selector that makes a tick an emoji, and punctuation after a word.
_NOISE = re.compile(r"[\s'\u2019\u200b\ufe0f]|[.!]+\s*$|(?<=\?)\?")
_TYPO_LIKENESS = 0.8


class BadCell(ValueError):
    """A fault of the cell in the column of this name. The message continues "the cell ..."."""

    def __init__(self, column: str, message: str) -> None:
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
    word = _NOISE.sub("", as_text(cell).casefold())
    if word and word not in _SPELLINGS:
        raise BadCell(VERDICT, f"holds {excerpt(as_text(cell))}. Write yes, no or unsure")
    return _SPELLINGS.get(word)


def _label_in(cell: Any, labels: Collection[str]) -> str | None:
    """The label as the table spells it, or else a new one that is like none of the table's."""
    written = as_text(cell).strip()
    if not written or written in labels:
        return written or None
    plain = _plain(written)
    by_spelling = {_plain(label): label for label in sorted(labels)}
    if plain in by_spelling:
        return by_spelling[plain]
    if not plain or (len(plain) > 1 and plain in _SPELLINGS) or plain in ("o", "none"):
        raise BadCell(
            CORRECTED_LABEL, f"holds {excerpt(written)}, which is no label. Use the verdict for that"
        )
    # In a short label, two swapped letters are too large a share for the measure of likeness.
    alike = [known for known in by_spelling if sorted(known) == sorted(plain)]
    alike += difflib.get_close_matches(plain, by_spelling, n=1, cutoff=_TYPO_LIKENESS)
    if alike:
        raise BadCell(
            CORRECTED_LABEL,
            f"holds {excerpt(written)}, which looks like a slip for {excerpt(by_spelling[alike[0]])}. "
            "If it is a label of its own, write it in the column 'label' of one row, with the verdict yes",
        )
    return written


def _plain(label: str) -> str:
    return re.sub(r"[\s_?-]", "", label.casefold())


def _are_same_ids(typed: list[str], predicted: list[str] | None) -> bool:
    """Zeros in front do not count, since a spreadsheet drops them from what it takes for a number."""
    return predicted is not None and [id.lstrip("0") for id in typed] == [id.lstrip("0") for id in predicted]
