"""The report's documents, cut into sentences that show gold and prediction together."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

from nerkit.data.document import Document
from nerkit.data.structure import Layout
from nerkit.metrics.analysis.outcomes import Outcome
from nerkit.printable import printable
from nerkit.reporting.html import render_marked
from nerkit.reporting.marks import Mark, caption

_GREEN, _BLUE, _ORANGE = 1, 4, 6


def passages(
    gold: Document, number: int, outcomes: Sequence[Sequence[Outcome]], with_values: bool
) -> Iterator[dict[str, Any]]:
    """Each passage's ``id``, ``text`` and ``views``, and whether the systems ``differ`` on it.

    ``outcomes`` and ``views`` have an item for each system. ``with_values`` gives each error's record the
    keys for a wrong concept or attribute.
    """
    starts = _starts(gold, [outcome for own in outcomes for outcome in own])
    held: list[list[list[Outcome]]] = [[[] for _ in outcomes] for _ in starts]
    for system, own in enumerate(outcomes):
        for outcome in own:
            held[bisect_right(starts, outcome.entities[0].start) - 1][system].append(outcome)
    name = f"document {number}" if gold.id is None else printable(gold.id)
    for start, end, here in zip(starts, [*starts[1:], len(gold.text)], held, strict=True):
        text = gold.text[start:end]
        yield {
            "id": name if len(starts) == 1 else f"{name}, from character {start}",
            "text": " ".join(printable(text).split()),
            "views": [
                _view(text, start, own) | {"errors": _errors(gold, number, own, with_values)} for own in here
            ],
            "differ": len({frozenset((o.predicted, o.values) for o in own if o.predicted) for own in here})
            > 1,
        }


def _view(text: str, offset: int, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """The ``html``, and the kind and labels of each of its ``marks``."""
    marks, tags = [], []
    for outcome in outcomes:
        for mark in _marks(outcome):
            marks.append(mark.counted_from(offset))
            tags.append([outcome.kind, *(entity.label for entity in outcome.entities)])
    last = max((mark.fragments[-1][1] for mark in marks), default=0)
    return {"html": render_marked(text[: max(last, len(text.rstrip()))], marks), "marks": tags}


def _errors(
    gold: Document, number: int, outcomes: Sequence[Outcome], with_values: bool
) -> list[dict[str, Any]]:
    """The errors as the page sorts and exports them, with offsets in the whole document."""
    records = []
    for outcome in outcomes:
        if outcome.kind == "correct":
            continue
        score = outcome.predicted and outcome.predicted.score
        record: dict[str, Any] = {"id": gold.id, "document": number, "kind": outcome.kind, "score": score}
        for side, entity in (("gold", outcome.gold), ("predicted", outcome.predicted)):
            record[f"{side}_label"] = entity and entity.label
            record[f"{side}_text"] = entity and entity.text
            record[f"{side}_fragments"] = entity and entity.fragments
        if with_values:
            record["gold_value"], record["predicted_value"] = (value or None for value in outcome.values)
        records.append(record)
    return records


def _starts(gold: Document, outcomes: Sequence[Outcome]) -> list[int]:
    """Where the sentences start, but for those that would cut through an outcome."""
    inside = bytearray(len(gold.text) + 1)
    for outcome in outcomes:
        start, end = min(e.start for e in outcome.entities) + 1, max(e.end for e in outcome.entities)
        inside[start:end] = b"\1" * (end - start)
    return [0, *(start for start, _ in Layout(gold).sentences[1:] if not inside[start])]


def _marks(outcome: Outcome) -> Iterator[Mark]:
    gold, predicted, kind = outcome.gold, outcome.predicted, outcome.kind
    gold_value, predicted_value = outcome.values
    if gold and kind != "correct":
        yield Mark(gold.fragments, f"gold {gold.label}", _BLUE, f"{gold.text} ({kind})", gold_value)
    if predicted:
        sign, colour = ("✓", _GREEN) if kind == "correct" else ("✗", _ORANGE)
        signed = f"{sign} {caption(predicted.label, predicted.score)}"
        yield Mark(predicted.fragments, signed, colour, f"{predicted.text} ({kind})", predicted_value)
