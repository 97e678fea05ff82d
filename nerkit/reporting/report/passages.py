"""The report's documents, cut into sentences that show gold and prediction together."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

from nerkit.data.document import Document, Entity
from nerkit.data.structure import Layout
from nerkit.metrics.analysis.outcomes import Outcome
from nerkit.reporting.html import render_marked
from nerkit.reporting.marks import Mark, caption
from nerkit.reporting.printable import printable

_GREEN, _BLUE, _ORANGE = 1, 4, 6


def passages(gold: Document, number: int, outcomes: Sequence[Outcome]) -> Iterator[dict[str, Any]]:
    """For each passage its ``id``, its ``html``, and the kind and labels of each of its ``marks``."""
    starts = _starts(gold, outcomes)
    held: list[list[Outcome]] = [[] for _ in starts]
    for outcome in outcomes:
        held[bisect_right(starts, outcome.entities[0].start) - 1].append(outcome)
    for index, (start, end) in enumerate(zip(starts, [*starts[1:], len(gold.text)], strict=True)):
        marks, tags = [], []
        for outcome in held[index]:
            for mark in _marks(outcome, start):
                marks.append(mark)
                tags.append([outcome.kind, *(entity.label for entity in outcome.entities)])
        last = max((mark.fragments[-1][1] for mark in marks), default=0)
        text = gold.text[start:end]
        name = f"document {number}" if gold.id is None else printable(gold.id)
        yield {
            "id": name if len(starts) == 1 else f"{name}, from character {start}",
            "html": render_marked(text[: max(last, len(text.rstrip()))], marks),
            "marks": tags,
        }


def _starts(gold: Document, outcomes: Sequence[Outcome]) -> list[int]:
    """Where the sentences start, but for those that would cut through an outcome."""
    inside = bytearray(len(gold.text) + 1)
    for outcome in outcomes:
        start, end = min(e.start for e in outcome.entities) + 1, max(e.end for e in outcome.entities)
        inside[start:end] = b"\1" * (end - start)
    return [0, *(start for start, _ in Layout(gold).sentences[1:] if not inside[start])]


def _marks(outcome: Outcome, offset: int) -> Iterator[Mark]:
    def mark(entity: Entity, text: str, colour: int) -> Mark:
        fragments = tuple((start - offset, end - offset) for start, end in entity.fragments)
        return Mark(fragments, text, colour, f"{entity.text} ({outcome.kind})")

    if outcome.gold and outcome.kind != "correct":
        yield mark(outcome.gold, f"gold {outcome.gold.label}", _BLUE)
    if outcome.predicted:
        sign, colour = ("✓", _GREEN) if outcome.kind == "correct" else ("✗", _ORANGE)
        yield mark(
            outcome.predicted, f"{sign} {caption(outcome.predicted.label, outcome.predicted.score)}", colour
        )
