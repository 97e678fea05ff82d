"""The native format: a document as a JSON object."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from nerkit.data.document import Coverage, Document, Entity, Span, reading_order
from nerkit.data.io.json_values import is_whole, take, take_meta
from nerkit.data.io.problems import Place, excerpt
from nerkit.data.mentions.offsets import Mention, OffsetUnit, locate
from nerkit.data.mentions.unplaced import quoted_fragments, quoted_words, states_offsets
from nerkit.data.quotations import Quotation, with_quotations
from nerkit.errors import NerkitError

_KEYS = {"id", "text", "entities", "annotated_only", "tokens", "sentences", "pos", "meta"}
_ENTITY_KEYS = {"label", "fragments", "start", "end", "text", "score", "meta"}


def only_documents(documents: Iterable[Document]) -> Iterator[Document]:
    """Pass on what a Python caller gave as documents, and refuse anything else."""
    if isinstance(documents, Document | str | os.PathLike):
        raise NerkitError(f"Give several Documents, such as a list, not one {type(documents).__name__}.")
    for number, document in enumerate(documents, 1):
        if not isinstance(document, Document):
            raise NerkitError(f"Item number {number} is a {type(document).__name__}. Give Documents.")
        yield document


def to_record(document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {} if document.id is None else {"id": document.id}
    record["text"] = document.text
    if document.entities is not None:
        record["entities"] = [_entity_record(entity) for entity in document.entities]
    if document.annotated_only is not None:
        record["annotated_only"] = _coverage_record(document.annotated_only)
    if document.tokens is not None:
        record["tokens"] = list(map(list, document.tokens))
    if document.sentences is not None:
        record["sentences"] = list(map(list, document.sentences))
    if document.pos is not None:
        record["pos"] = document.pos
    if document.meta:
        record["meta"] = document.meta
    return record


def _entity_record(entity: Entity) -> dict[str, Any]:
    record = {
        "label": entity.label,
        "fragments": list(map(list, entity.fragments)),
        "start": entity.start,
        "end": entity.end,
        "text": entity.text,
    }
    if entity.score is not None:
        record["score"] = entity.score
    if entity.meta:
        record["meta"] = entity.meta
    return record


def _coverage_record(coverage: Coverage) -> dict[str, Any]:
    record: dict[str, Any] = {}
    if coverage.labels is not None:
        record["labels"] = list(coverage.labels)
    if coverage.stretches is not None:
        record["stretches"] = list(map(list, coverage.stretches))
    if coverage.reviewed:
        record["reviewed"] = list(map(_entity_record, sorted(coverage.reviewed, key=reading_order)))
    return record


def from_record(
    record: dict[str, Any],
    place: Place | None = None,
    unit: OffsetUnit | None = None,
    inclusive_ends: bool = False,
) -> Document:
    """The document of a record. Keys that the format does not have are kept in ``meta``.

    Without a ``place``, whose caller handles errors, a bad record is a DataError.
    """
    if place is None:
        with Place("record") as place:
            return from_record(record, place, unit, inclusive_ends)
    text = take(record, "text", str)
    entities = take(record, "entities", list, None)
    coverage = _coverage(record)
    if entities is not None:
        reviewed = take(record["annotated_only"], "reviewed", list, []) if coverage else []
        own = mentions_of(record, place)
        mentions = own + [_mention(entity, place) for entity in reviewed]
        # Together, since the offsets of both were counted in one way.
        located = locate(text, mentions, unit, inclusive_ends=inclusive_ends)
        entities, reviewed = located[: len(own)], located[len(own) :]
        coverage = coverage and replace(coverage, reviewed=reviewed)
    elif coverage is not None:
        raise ValueError(
            """'annotated_only' is given without 'entities'. If none was found, add "entities": []"""
        )
    id = record.get("id")
    id = str(id) if type(id) is int else take(record, "id", str, None)
    tokens, sentences = _spans(record, "tokens"), _spans(record, "sentences")
    pos = take(record, "pos", list[str], None)
    document = Document(text, entities, id, tokens, sentences, pos, take_meta(record, _KEYS), coverage)
    quoted = filter(_is_quoted, take(record, "entities", list, []))
    return with_quotations(document, [_quotation(entity, place) for entity in quoted])


def mentions_of(record: dict[str, Any], place: Place) -> list[Mention]:
    """A record's entities that have offsets, as it states them, before those are checked."""
    entities = take(record, "entities", list, [])
    return [_mention(entity, place) for entity in entities if not _is_quoted(entity)]


def _coverage(record: dict[str, Any]) -> Coverage | None:
    given = take(record, "annotated_only", dict, None)
    if given is None:
        return None
    # A misspelt key would otherwise turn all that is unknown into negatives.
    if unknown := given.keys() - {"labels", "stretches", "reviewed"}:
        raise ValueError(
            f"'annotated_only' takes 'labels', 'stretches' and 'reviewed', and not {excerpt(min(unknown))}"
        )
    labels = take(given, "labels", list[str], None)
    return Coverage(labels and [label.strip() for label in labels], _spans(given, "stretches"))


def _mention(entity: Any, place: Place) -> Mention:
    label = take(entity, "label", str)
    fragments = _spans(entity, "fragments")
    if fragments is None:
        fragments = [(take(entity, "start", int), take(entity, "end", int))]
    quote, score = take(entity, "text", str, None), take(entity, "score", float, None)
    return Mention(label, fragments, place, quote, take_meta(entity, _ENTITY_KEYS), score)


def _is_quoted(entity: Any) -> bool:
    """Whether an entity is given by its words alone. One with half of its offsets is broken."""
    if not isinstance(entity, dict) or entity.get("start") is not None or entity.get("end") is not None:
        return False
    return bool(_words_of(entity)) and not states_offsets(entity)


def _words_of(entity: dict[str, Any]) -> list[str]:
    fragments = entity.get("fragments")
    return (quoted_words(entity.get("text")) if fragments is None else quoted_fragments(fragments)) or []


def _quotation(entity: dict[str, Any], place: Place) -> Quotation:
    label, context = take(entity, "label", str), take(entity, "context", str, "")
    meta, score = take_meta(entity, _ENTITY_KEYS | {"context"}), take(entity, "score", float, None)
    return Quotation(label, _words_of(entity), place, context, meta, score)


def _spans(record: dict[str, Any], key: str) -> list[Span] | None:
    pairs = take(record, key, list, None)
    if pairs is None:
        return None
    for pair in pairs:
        if not isinstance(pair, list | tuple) or len(pair) != 2 or not all(map(is_whole, pair)):
            raise ValueError(f"'{key}' holds {excerpt(pair)} where a [start, end] pair of offsets belongs")
    return [(int(start), int(end)) for start, end in pairs]
