"""What a model's answer to a document lacks. A language model may refuse, and that is not "no entities"."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

from nerkit.data.document import Coverage, Document, Entity, Span

UNANSWERED = "unanswered_parts"
"""The key of a document's ``meta`` that lists its `Unanswered` parts, if it has any."""
DROPPED = "dropped_quotes"
"""The key that counts the entities which a model quoted, and which could not be placed in the text."""


class Unanswered(NamedTuple):
    """A stretch of a text for which a model gave no usable answer, and why."""

    start: int
    end: int
    reason: str


def unanswered_in(document: Document) -> list[Unanswered]:
    """The parts that `with_unanswered` recorded."""
    parts = document.meta.get(UNANSWERED)
    if not isinstance(parts, list):
        return []
    return [
        Unanswered(**part) for part in parts if isinstance(part, dict) and {*part} == {*Unanswered._fields}
    ]


def dropped_from(document: Document) -> int:
    count = document.meta.get(DROPPED)
    return count if isinstance(count, int) else 0


def without_answer_keys(meta: dict[str, Any]) -> dict[str, Any]:
    """A document's ``meta`` without what an earlier answer lacked, which says nothing of a new one."""
    if UNANSWERED not in meta and DROPPED not in meta:
        return meta
    return {key: value for key, value in meta.items() if key not in (UNANSWERED, DROPPED)}


def with_unanswered(document: Document, parts: Sequence[Unanswered]) -> Document:
    """A model's answer as partly annotated, or as not annotated if the ``parts`` leave nothing of it."""
    if not parts:
        return document
    answered = stretches_outside(document.text, [(part.start, part.end) for part in parts])
    return replace(
        document,
        entities=document.entities if answered or document.entities else None,
        annotated_only=Coverage(stretches=answered),
        meta=meta_with_unanswered(document.meta, parts),
    )


def meta_with_unanswered(meta: dict[str, Any], parts: Iterable[Unanswered]) -> dict[str, Any]:
    """A copy of a document's ``meta`` that lists these parts."""
    # Not a new dict, since the meta of a table's row carries its header.
    listing = copy(meta)
    listing[UNANSWERED] = [part._asdict() for part in parts]
    return listing


def lacks_only_answers(document: Document) -> bool:
    """Whether the unanswered parts are all that is unknown of a document, which has some."""
    parts = unanswered_in(document)
    return bool(parts) and with_unanswered(document, parts).annotated_only == document.annotated_only


def touches(parts: Iterable[Unanswered], entity: Entity) -> bool:
    """Whether any of the entity lies where there was no answer."""
    return any(part.start < entity.end and entity.start < part.end for part in parts)


def shared_unanswered(by_voter: Sequence[Sequence[Unanswered]]) -> list[Unanswered]:
    """The stretches that none of several samples or models has answered, with the first one's reasons."""
    shared = list(by_voter[0])
    for parts in by_voter[1:]:
        overlaps = (
            Unanswered(max(one.start, other.start), min(one.end, other.end), one.reason)
            for one in shared
            for other in parts
        )
        shared = sorted({overlap for overlap in overlaps if overlap.start < overlap.end})
    return shared


def stretches_outside(text: str, spans: Iterable[Span]) -> list[Span]:
    """What is left of a text without ``spans``, leaving aside what is only white space."""
    stretches = []
    position = 0
    for start, end in [*sorted(spans), (len(text), len(text))]:
        if text[position:start].strip():
            # A text that was put together from a table's sentences may end before the span.
            stretches.append((position, min(start, len(text))))
        position = max(position, end)
    return stretches


def describe_unanswered(document: Document) -> str:
    """A sentence for whoever is shown the document, or nothing if its answer is whole."""
    parts = unanswered_in(document)
    if not parts:
        return ""
    reasons = "; ".join(dict.fromkeys(part.reason for part in parts))
    extent = "no answer" if document.entities is None else "no answer for a part of the text"
    return f"{extent}: {reasons}"
