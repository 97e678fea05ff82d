"""From entities that a file gives by their words, with no offsets, to entities in the text."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from nerkit.data.document import Document, Entity, Span
from nerkit.data.entity_meta import USUAL_FLAGS, attribute_value, attributes_in
from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.mentions.offsets import Mention, check_cover, checked_entity
from nerkit.data.unanswered import DROPPED, Unanswered, dropped_from, with_unanswered
from nerkit.text.grounding.choosing import Grounded, Quote, ground
from nerkit.text.grounding.skeleton import Skeleton

Fragments = tuple[Span, ...]

# A match would run across punctuation, so what hides a mention must be a letter. This rare one is of a script
# with no spaces, and so does not join the words beside it.
_HIDDEN = "\u9f98"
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
    for quotation, grounded in zip(quotations, _ground_beside(text, quotes, given), strict=True):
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
    return Quote(label, tuple(quotation.fragments), quotation.context, _is_of_one_mention(quotation.meta))


def _is_of_one_mention(meta: dict[str, Any]) -> bool:
    attributes = meta.get("attributes")
    values = attributes.values() if isinstance(attributes, dict) else ()
    has_several_choices = any(isinstance(value, list) and len(value) > 1 for value in values)
    # A file may have "negated": true beside the label, and not among the attributes.
    has_loose_flag = any(attribute_value(meta.get(flag)) in (True, "1") for flag in USUAL_FLAGS)
    return any(attributes_in(meta).values()) or has_several_choices or has_loose_flag


def _ground_beside(text: str, quotes: Sequence[Quote], given: Sequence[Entity]) -> list[Grounded]:
    """`ground`, in a text where the ``given`` entities have their places already."""
    if not given:
        return ground(text, quotes)
    # The given entities may leave an ambiguous quote one place, so its places are needed first.
    spreading = [quote._replace(is_of_one_mention=False) for quote in quotes]
    found = [grounded.places for grounded in ground(text, spreading)]

    by_wording = defaultdict(set)
    for entity in given:
        by_wording[entity.label, _letters([entity.text])].add(entity.fragments)
    rivals = defaultdict(list)
    taken: dict[str, set[Fragments]] = defaultdict(set)
    for number, quote in enumerate(quotes):
        if alike := by_wording.get((quote.label, _letters(quote.fragments))):
            taken[quote.label] |= alike
            found[number] = [place for place in found[number] if place not in alike] or found[number]
            if not quote.context:
                rivals[quote.label].append(number)
            elif len(found[number]) == 1:
                taken[quote.label].add(found[number][0])
    # Quotes with no context were shared out among places that include taken ones, so that is done again.
    for label, numbers in rivals.items():
        again = ground(_hiding(text, taken[label]), [spreading[number] for number in numbers])
        for number, grounded in zip(numbers, again, strict=True):
            found[number] = grounded.places or found[number]

    spans = {span for entity in given for span in entity.fragments}
    found = [_standing_alone(places, spans) if len(places) > 1 else places for places in found]
    return [
        Grounded([], is_ambiguous=True) if len(places) > 1 and quote.is_of_one_mention else Grounded(places)
        for quote, places in zip(quotes, found, strict=True)
    ]


def _letters(fragments: Sequence[str]) -> str:
    words = " ".join(fragments)
    return Skeleton(words).letters or words.strip()


def _hiding(text: str, places: Collection[Fragments]) -> str:
    """The text with the same offsets, in which no quote is found at these places."""
    characters = list(text)
    for start, end in (span for place in places for span in place):
        characters[start:end] = _HIDDEN * (end - start)
    return "".join(characters)


def _standing_alone(places: list[Fragments], spans: Collection[Span]) -> list[Fragments]:
    """Beside the entity "chest pain", the quote "pain" means one that stands alone, if the text has one."""

    def is_nested(start: int, end: int) -> bool:
        return any(first <= start and end <= last and last - first > end - start for first, last in spans)

    return [place for place in places if not all(is_nested(*span) for span in place)] or places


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
