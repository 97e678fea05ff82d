"""Lining predicted documents up with gold ones."""

import logging
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import zip_longest

from nerkit.data.document import Document
from nerkit.data.readers.rows.excerpts import is_excerpted_from
from nerkit.errors import NerkitError

logger = logging.getLogger(__name__)


def pair_documents(
    gold: Iterable[Document], predicted: Iterable[Document], gold_name: str, predicted_name: str
) -> list[tuple[Document, Document]]:
    """Pairs in the gold's order: by id when every document has one, and otherwise by order.

    Where two texts differ only in white space, the predictions are moved onto the gold text. A file with a
    token on each line does not record its spaces, so its text is seldom the one that a system was given.

    Args:
        gold: The annotated documents.
        predicted: One document for each of those.
        gold_name: What messages call the gold, such as its path.
        predicted_name: What messages call the predictions.
    """
    golds = list(gold)
    if not golds:
        raise NerkitError(f"{gold_name} has no documents, so there is nothing to score.")
    if all(document.annotated_only and document.annotated_only.stretches == () for document in golds):
        predicted = list(predicted)
        if reviewed_pairs := _pair_with_excerpts(golds, predicted):
            return reviewed_pairs
    predictions = _in_gold_order(golds, list(predicted), gold_name, predicted_name)
    pairs = []
    respaced = 0
    for number, (truth, prediction) in enumerate(zip(golds, predictions, strict=True), 1):
        if truth.text != prediction.text:
            moved = _moved_onto(truth, prediction)
            if moved is None:
                name = f"number {number}" if truth.id is None else repr(truth.id)
                at, predicted_at = _first_difference(truth.text, prediction.text)
                raise NerkitError(
                    f"Document {name} differs at character {at}: {gold_name} has {_around(truth.text, at)} "
                    f"and {predicted_name} has {_around(prediction.text, predicted_at)}. "
                    "Offsets can only be compared on the same text, so predict on the gold file itself."
                )
            prediction = moved
            respaced += 1
        pairs.append((truth, prediction))
    if all(document.entities is None for document in predictions):
        raise NerkitError(
            f"{predicted_name} holds texts but no predictions. Give the output of nerkit predict."
        )
    if respaced:
        logger.warning(
            "The white space differs in %s of the %s documents. Their entities are compared by their other "
            "characters.",
            f"{respaced:,}",
            f"{len(pairs):,}",
        )
    return pairs


def _pair_with_excerpts(
    golds: Sequence[Document], predictions: Sequence[Document]
) -> list[tuple[Document, Document]]:
    """Pair the documents of a reviewed table with the whole texts that it came from, if all are there.

    Such a table lacks some documents, numbers those without an id, and has line breaks for unknown text.
    """
    by_name = defaultdict(list)
    for number, prediction in enumerate(predictions, 1):
        if prediction.entities is not None:
            by_name[prediction.id or str(number)].append(prediction)

    pairs = []
    for truth in golds:
        namesakes = by_name[truth.id or ""]
        whole = next((own for own in namesakes if is_excerpted_from(truth.text, own.text)), None)
        if whole is None or len(whole.text) < len(truth.text):
            return []
        pairs.append((replace(truth, text=whole.text), whole))
    return pairs


def _in_gold_order(
    golds: list[Document], predictions: list[Document], gold_name: str, predicted_name: str
) -> list[Document]:
    gold_ids = [document.id for document in golds]
    predicted_ids = [document.id for document in predictions]
    if None not in gold_ids and None not in predicted_ids and gold_ids != predicted_ids:
        _check_ids(gold_ids, gold_name, predicted_ids, predicted_name)
        by_id = {document.id: document for document in predictions}
        return [by_id[name] for name in gold_ids]
    if len(golds) != len(predictions):
        raise NerkitError(
            f"{gold_name} has {len(golds):,} documents and {predicted_name} has {len(predictions):,}. "
            "Unless all have ids they are paired by order, so give one prediction for each gold document."
        )
    return predictions


def _moved_onto(gold: Document, predicted: Document) -> Document | None:
    """``predicted`` on the gold's text, or None if its entities have no certain place there."""
    if "".join(gold.text.split()) != "".join(predicted.text.split()):
        return None
    # The n-th character that is not white space is the same one in both texts.
    gold_offsets = _visible_offsets(gold.text)
    predicted_offsets = _visible_offsets(predicted.text)
    entities = []
    for entity in predicted.entities or ():
        fragments = []
        for start, end in entity.fragments:
            first = bisect_left(predicted_offsets, start)
            last = bisect_left(predicted_offsets, end) - 1
            if last < first:
                return None  # The fragment is only white space.
            fragments.append((gold_offsets[first], gold_offsets[last] + 1))
        entities.append(replace(entity, fragments=tuple(fragments)))
    # A trace, like the tokens and sentences, has offsets into the old text.
    meta = {key: value for key, value in predicted.meta.items() if key != "trace"}
    return Document(gold.text, None if predicted.entities is None else entities, predicted.id, meta=meta)


def _visible_offsets(text: str) -> list[int]:
    return [offset for offset, character in enumerate(text) if not character.isspace()]


def _first_difference(one: str, other: str) -> tuple[int, int]:
    """Where each of two different texts first departs from the other, in more than white space if it does."""
    for at, other_at in zip(
        [*_visible_offsets(one), len(one)], [*_visible_offsets(other), len(other)], strict=False
    ):
        if one[at : at + 1] != other[other_at : other_at + 1]:
            return at, other_at
    at = next(offset for offset, (a, b) in enumerate(zip_longest(one, other)) if a != b)
    return at, at


def _around(text: str, offset: int) -> str:
    return repr(text[max(0, offset - 15) : offset + 25])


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
