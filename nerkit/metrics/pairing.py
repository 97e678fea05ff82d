"""Lining predicted documents up with gold ones."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from nerkit.data.document import Document
from nerkit.errors import NerkitError


def pair_documents(
    gold: Iterable[Document], predicted: Iterable[Document], gold_name: str, predicted_name: str
) -> list[tuple[Document, Document]]:
    """Pairs in the gold's order: by id when every document has one, and otherwise by order."""
    golds, predictions = list(gold), list(predicted)
    if not golds:
        raise NerkitError(f"{gold_name} has no documents, so there is nothing to score.")
    gold_ids, predicted_ids = [d.id for d in golds], [d.id for d in predictions]
    if None not in gold_ids and None not in predicted_ids and gold_ids != predicted_ids:
        _check_ids(gold_ids, gold_name, predicted_ids, predicted_name)
        by_id = {document.id: document for document in predictions}
        predictions = [by_id[name] for name in gold_ids]
    elif len(golds) != len(predictions):
        raise NerkitError(
            f"{gold_name} has {len(golds):,} documents and {predicted_name} has {len(predictions):,}. "
            "Unless all have ids they are paired by order, so give one prediction for each gold document."
        )
    pairs = list(zip(golds, predictions, strict=True))
    for number, (one, other) in enumerate(pairs, 1):
        if one.text != other.text:
            at = next(i for i, (a, b) in enumerate(zip_longest(one.text, other.text)) if a != b)
            shown = slice(max(0, at - 15), at + 25)
            name = f"number {number}" if one.id is None else repr(one.id)
            raise NerkitError(
                f"Document {name} differs at character {at}: "
                f"{gold_name} has {one.text[shown]!r} and {predicted_name} has {other.text[shown]!r}. "
                "Offsets can only be compared on the same text, so predict on the gold file itself."
            )
    if all(document.entities is None for document in predictions):
        raise NerkitError(
            f"{predicted_name} holds texts but no predictions. Give the output of nerkit predict."
        )
    return pairs


def _check_ids(
    gold_ids: Sequence[str | None], gold_name: str, predicted_ids: Sequence[str | None], predicted_name: str
) -> None:
    sides = [(gold_ids, gold_name), (predicted_ids, predicted_name)]
    for ids, name in sides:
        if repeated := [key for key, count in Counter(ids).items() if count > 1]:
            raise NerkitError(
                f"{name} uses an id more than once: {_some(repeated)}. "
                "Make the ids distinct, or put both files in the same order."
            )
    for (ids, name), (others, other_name) in (sides, sides[::-1]):
        present = set(others)
        if missing := [key for key in ids if key not in present]:
            raise NerkitError(
                f"{other_name} lacks {len(missing):,} of the {len(ids):,} documents in {name}: "
                f"{_some(missing)}. Documents are paired by id, so both need the same ids."
            )


def _some(ids: Sequence[str | None]) -> str:
    return ", ".join(map(repr, ids[:3])) + (", ..." if len(ids) > 3 else "")
