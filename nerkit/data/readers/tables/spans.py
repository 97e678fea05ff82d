"""Entities with offsets in the cell of a row, however their keys are spelled."""

import re
from typing import Any

from nerkit.data.io.tables.literals import looks_nested, parse_nested
from nerkit.data.readers.tables.head import plain_name

START_NAME = re.compile(r"(char |span |entity )?(start|begin)( (offset|char|position|pos|idx|index))?")
END_NAME = re.compile(r"(char |span |entity )?(end|stop)( (offset|char|position|pos|idx|index))?")
# In order of preference. "entity" comes last, since it is the label in some tools and the text in others.
LABEL_NAMES = ("label", "labels", "entity type", "entity group", "type", "tag", "category", "class", "entity")
_QUOTE_NAMES = ("text", "value", "entity value", "mention")
_HOLDERS = ("entities", "spans")


def spans_in(cell: Any) -> list[dict[str, Any]] | None:
    """The entities in a cell, as the native format spells them. None if it holds something else."""
    if not looks_nested(cell):
        return None
    value = parse_nested(cell)
    if isinstance(value, dict):
        value = _members_of(value)
    if not isinstance(value, list):
        return None
    entities = []
    for member in value:
        found = _entities_of(member)
        if found is None:
            return None
        entities += found
    return entities


def _members_of(value: dict[str, Any]) -> Any:
    """spaCy puts the list under a key, and ``datasets`` may store it as a list for each field."""
    for key in _HOLDERS:
        if key in value:
            return value[key]
    fields = list(value.values())
    if not all(isinstance(field, list) and len(field) == len(fields[0]) for field in fields):
        return None
    members = [dict(zip(value, member, strict=True)) for member in zip(*fields, strict=True)]
    return members if any(START_NAME.fullmatch(plain_name(key)) for key in value) else None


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
    start = next((key for name, key in keys.items() if START_NAME.fullmatch(name)), None)
    end = next((key for name, key in keys.items() if END_NAME.fullmatch(name)), None)
    if label is None or not ("fragments" in member or (start and end)):
        return None
    quote = next((keys[name] for name in _QUOTE_NAMES if isinstance(member.get(keys.get(name)), str)), None)
    native_keys = {start: "start", end: "end", quote: "text"}
    entity = {native_keys.get(key, key): value for key, value in member.items() if key != label}
    if "meta" in entity:
        entity["meta"] = parse_nested(entity["meta"]) or None  # Parquet holds it as JSON.
    labels = member[label] if isinstance(member[label], list) else [member[label]]
    return [{**entity, "label": one} for one in labels or [None]]
