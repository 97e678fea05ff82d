"""Entities with offsets in the cell of a row, however their keys are spelled."""

import re
from typing import Any

from nerkit.data.io.tables.literals import looks_nested, parse_nested
from nerkit.data.readers.tables.head import plain_name

START_NAME = re.compile(r"(char |span |entity )?(start|begin)( (offset|char|position|pos|idx|index))?")
END_NAME = re.compile(r"(char |span |entity )?(end|stop)( (offset|char|position|pos|idx|index))?")
# In order of preference. "entity" comes last, since it is the label in some tools and the text in others.
LABEL_NAMES = ("label", "labels", "entity type", "entity group", "type", "tag", "category", "class", "entity")
# Hashtags, links and bold type have a "tag" or a "type" too, so only these show that a span is an entity.
_ENTITY_LABEL_NAMES = {"label", "labels", "entity type", "entity group", "entity"}
_QUOTE_NAMES = ("text", "value", "entity value", "mention")
_PAIR_NAMES = ("fragments", "offsets", "offset", "span")
_HOLDERS = ("entities", "spans")


def spans_in(cell: Any) -> list[dict[str, Any]] | None:
    """The entities in a cell, as the native format spells them. None if it holds something else."""
    members = _members_in(cell)
    if members is None:
        return None
    entities = []
    for member in members:
        found = _entities_of(member)
        if found is None:
            return None
        entities += found
    return entities


def are_labelled_as_entities(cell: Any) -> bool:
    """Whether the spans in a cell have their labels where only entities have them."""
    return all(
        not isinstance(member, dict) or not _ENTITY_LABEL_NAMES.isdisjoint(map(plain_name, member))
        for member in _members_in(cell) or ()
    )


def _members_in(cell: Any) -> list[Any] | None:
    value = parse_nested(cell) if looks_nested(cell) else None
    if isinstance(value, dict):
        value = _members_of(value)
    return value if isinstance(value, list) else None


def _members_of(value: dict[str, Any]) -> Any:
    """spaCy puts the list under a key. ``datasets`` has a list for each field, perhaps under each label."""
    for key in _HOLDERS:
        if key in value:
            return value[key]
    by_label = {label: _from_fields(fields) for label, fields in value.items()}
    if by_label and None not in by_label.values():
        return [{"label": label, **member} for label, members in by_label.items() for member in members or ()]
    return _from_fields(value)


def _from_fields(value: Any) -> list[dict[str, Any]] | None:
    """The spans of an object that has a list for each of their fields."""
    names = map(plain_name, value) if isinstance(value, dict) else ()
    if not any(START_NAME.fullmatch(name) or name in _PAIR_NAMES for name in names):
        return None
    fields = list(value.values())
    if not all(isinstance(field, list) and len(field) == len(fields[0]) for field in fields):
        return None
    return [dict(zip(value, member, strict=True)) for member in zip(*fields, strict=True)]


def _entities_of(member: Any) -> list[dict[str, Any]] | None:
    """An entity for each label of one span."""
    if isinstance(member, list):
        kinds = list(map(type, member[:3]))
        is_triple = kinds == [int, int, str]
        return [dict(zip(("start", "end", "label"), member, strict=False))] if is_triple else None
    if not isinstance(member, dict):
        return None
    keys = {plain_name(key): key for key in member}
    label = next((keys[name] for name in LABEL_NAMES if name in keys), None)
    offsets = _offsets(member, keys)
    if label is None or offsets is None:
        return None
    place, offset_keys = offsets
    quote = next((keys[name] for name in _QUOTE_NAMES if isinstance(member.get(keys.get(name)), str)), None)
    if (label, quote) == ("entity", "value"):
        quote = None  # Rasa's value is what the words stand for, such as "New York City" for "NYC".
    entity = {key: value for key, value in member.items() if key not in (label, quote, "text", *offset_keys)}
    entity |= place | {"text": member.get(quote)}
    if "meta" in entity:
        entity["meta"] = parse_nested(entity["meta"]) or None  # Parquet holds it as JSON.
    labels = member[label] if isinstance(member[label], list) else [member[label]]
    return [{**entity, "label": one} for one in labels or [None]]


def _offsets(member: dict[str, Any], keys: dict[str, str]) -> tuple[dict[str, Any], list[str]] | None:
    """A span's offsets under the native keys, and the keys that held them. ``keys`` are by `plain_name`."""
    for key in (keys[name] for name in _PAIR_NAMES if name in keys):
        if isinstance(pairs := member[key], list) and pairs:
            return {"fragments": pairs if isinstance(pairs[0], list) else [pairs]}, [key]
    start = next((key for name, key in keys.items() if START_NAME.fullmatch(name)), keys.get("offset"))
    end = next((key for name, key in keys.items() if END_NAME.fullmatch(name)), None)
    if start and end:
        return {"start": member[start], "end": member[end]}, [start, end]
    length = keys.get("length")
    if start and length and type(member[start]) is type(member[length]) is int:
        return {"start": member[start], "end": member[start] + member[length]}, [start, length]
    return None


def has_offsets(cell: Any) -> bool:
    """Whether a cell lists objects with offsets, whether or not they have labels that `spans_in` can find."""
    return any(
        isinstance(member, dict) and _offsets(member, {plain_name(key): key for key in member})
        for member in _members_in(cell) or ()
    )
