"""From entities that a file gives by their words, with no offsets, to entities in the text."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from nerkit.data.document import Document
from nerkit.data.entity_meta import USUAL_FLAGS, attribute_value, attributes_in
from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.mentions.offsets import Mention, check_cover, checked_entity
from nerkit.data.unanswered import DROPPED, Unanswered, dropped_from, with_unanswered
from nerkit.text.grounding.choosing import Grounded, Quote, ground

_NONE_PLACED = "none of the quoted entities could be placed"


@dataclass(slots=True)
class Quotation:
    """An entity that a file gives with no offsets. ``fragments`` are the words of each of its fragments.

    ``context`` is a longer quote that holds the entity, and so tells which of its mentions is meant.
    """

    label: str
    fragments: Sequence[str]
    place: Place
    context: str = ""
    meta: dict[str, Any] = field(default_factory=dict)
    score: float | None = None


def with_quotations(document: Document, quotations: Sequence[Quotation]) -> Document:
    """The document with these entities too, found whatever became of their case, spacing and punctuation.

    A quotation keeps off the entities that the document already has with its label, if another mention is
    free. Where nothing tells its mentions apart it stands for them all, unless it has a true flag or a
    choice, which need not hold of them all. Such a quotation is dropped, as is one that is not in the text.
    Each is reported, and counted in ``meta["dropped_quotes"]``. If that leaves the document no entity, it is
    not annotated.
    """
    if not quotations:
        return document
    text, given = document.text, document.entities or []
    mentions = []
    dropped_count = 0
    quotes = list(map(_quote, quotations))
    for quotation, grounded in zip(quotations, ground(text, quotes, given), strict=True):
        _report(quotation, grounded)
        dropped_count += not grounded.places
        mentions += [
            Mention(quotation.label, fragments, quotation.place, None, dict(quotation.meta), quotation.score)
            for fragments in grounded.places
        ]
    check_cover(mentions, len(text))
    placed = [checked_entity(text, mention, mention.fragments) for mention in mentions]
    document = replace(document, entities=[*given, *placed])
    if dropped_count:
        # Not a new dict, since the meta of a table's row carries its header.
        meta = copy(document.meta)
        meta[DROPPED] = dropped_from(document) + dropped_count
        document = replace(document, meta=meta)
    return document if document.entities else _as_unannotated(document, quotations[0].place)


def _quote(quotation: Quotation) -> Quote:
    label = quotation.label.strip()
    if not label:
        raise DataError("an entity has no label.", quotation.place)
    return Quote(label, tuple(quotation.fragments), quotation.context, _claims(quotation.meta))


def _claims(meta: dict[str, Any]) -> str:
    """The true flags and the choices, which need not hold of every mention of the same words."""
    claims = {name: value for name, value in attributes_in(meta).items() if value}
    attributes = meta.get("attributes")
    listed = attributes.items() if isinstance(attributes, dict) else ()
    claims |= {name: str(value) for name, value in listed if isinstance(value, list) and len(value) > 1}
    # A file may have "negated": true beside the label, and not among the attributes.
    claims |= {flag: True for flag in USUAL_FLAGS if attribute_value(meta.get(flag)) in (True, "1")}
    return str(sorted(claims.items())) if claims else ""


def _report(quotation: Quotation, grounded: Grounded) -> None:
    place = quotation.place
    name = f"the {excerpt(quotation.label)} entity {excerpt(' ... '.join(quotation.fragments))}"
    advice = "Give its offsets, or a 'context' with the words around it."
    if grounded.is_ambiguous:
        place.warn(
            "ambiguous quote",
            f"{name} is left out: the text has it more than once, and its attributes may hold of only one "
            f"mention. {advice}",
        )
    elif not grounded.places:
        place.warn("quote not in the text", f"{name} is left out: it is not in the text. Quote it exactly.")
    elif len(grounded.places) > 1:
        place.warn(
            "quote of several mentions",
            f"{name} is placed at {len(grounded.places):,} mentions. Is only one meant? {advice}",
        )


def _as_unannotated(document: Document, place: Place) -> Document:
    """Somebody found entities in this text, so it must not pass for one that has none."""
    place.warn("no quote placed", f"{_NONE_PLACED}, so the document is read as not annotated.")
    coverage = document.annotated_only
    if coverage and coverage.reviewed:
        return replace(document, annotated_only=replace(coverage, stretches=[]))
    return with_unanswered(document, [Unanswered(0, len(document.text), _NONE_PLACED)])
