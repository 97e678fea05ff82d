"""Which column of a table holds the entities, and reading them however their keys are spelled."""

import re
from typing import Any

from nerkit.data.io.cells import ENTITIES, Row
from nerkit.data.io.literals import looks_nested, parse_nested
from nerkit.data.io.problems import DataError, Place, excerpt, option_for
from nerkit.data.mentions.unplaced import quoted_fragments, quoted_words, states_offsets
from nerkit.data.readers.rows.columns import END_NAME, LABEL_NAMES, START_NAME, USE_KB_SCHEMA
from nerkit.data.readers.rows.head import Head, plain_name

NO_COLUMN = "none"
"""The value of ``entities_column`` that reads the texts as unannotated."""

_ENTITIES_NAME = re.compile(r"entities|spans|annotations|labels?|ner")
# These show entities only where the cells hold spans with labels: a tweet's mentions have none.
_LIKELY_NAME = re.compile(rf"((gold|named|ner|entity) )?({_ENTITIES_NAME.pattern}|mentions|ents)")
_MISSING = re.compile(r"(?i)\s*(nan|none|null|na|n/a|<na>|-)?\s*")
# Hashtags, links and bold type have a "tag" or a "type" too, so only these show that a span is an entity.
_ENTITY_LABEL_NAMES = {"label", "labels", "entity type", "entity group", "entity"}
_QUOTE_NAMES = ("text", "value", "entity value", "mention")
_LONE_QUOTE_NAMES = ("text", "quote", "mention", "entity text", "entity value", "value", "entity")
_PAIR_NAMES = ("fragments", "offsets", "offset", "span")
_HOLDERS = ("entities", "spans")


def entities_column_of(head: Head, name: str | None, text_column: int, is_any_wanted: bool) -> int | None:
    """The column that the user named, or whose first cells hold entities, or that is named so.

    Unless ``is_any_wanted``, only a column named ``entities`` is found.
    """
    names = head.names
    if name is not None:
        is_none = name.lower() == NO_COLUMN and name not in names
        return None if is_none else head.find(name, "entities_column")
    named = [column for column, name in enumerate(names) if plain_name(name) == ENTITIES]
    columns = [c for c in (range(len(names)) if is_any_wanted else named) if c != text_column]
    cells = {c: [spans_in(cell) for cell in head.values(c) if not is_missing(cell)] for c in columns}
    filled = [c for c in columns if any(_holds_entities(cell, names[c]) for cell in head.values(c))]
    # Quotes are weaker evidence than offsets, and must not displace them.
    filled = filled or [c for c in columns if any(_holds_quotes(cell, names[c]) for cell in head.values(c))]
    if len(filled) > 1 and not set(named) & set(filled):
        choices = option_for("entities_column", *[names[column] for column in filled])
        raise DataError(f"several columns hold entities. Choose one with {choices}.", head.place)
    if filled:
        return min(filled, key=lambda column: column not in named)
    # Its cells are then broken records, which is better than annotations that are silently not read.
    for column in head.named(_ENTITIES_NAME) if is_any_wanted else ():
        if any(map(has_offsets, head.values(column))):
            return column
    # A column that shows only empty lists, or nothing, has only its name to go by.
    unfilled = [column for column in head.named(_ENTITIES_NAME) if None not in cells.get(column, [None])]
    return next((column for column in unfilled if cells[column] or column in named), None)


def entities_column_in_row(head: Head, row: Row, undecided: list[int]) -> int | None:
    """The column of this row's entities. One with other spans is reported, and leaves ``undecided``."""
    place, cells = row
    for column in [column for column in undecided if spans_in(cells[column], or_quotes=True)]:
        name = head.names[column]
        if _holds_entities(cells[column], name) or _holds_quotes(cells[column], name):
            return column
        undecided.remove(column)
        place.warn(
            "spans that are not read as entities",
            f"'{name}' holds spans, and is kept as an ordinary column. If they are entities, add "
            f"{option_for('entities_column', name)}.",
        )
    return None


def _holds_entities(cell: Any, column_name: str) -> bool:
    if not spans_in(cell):
        return False
    return bool(_LIKELY_NAME.fullmatch(plain_name(column_name))) or are_labelled_as_entities(cell)


def _holds_quotes(cell: Any, column_name: str) -> bool:
    """With no offsets, the names must show it, since any list of things may have a type and a text."""
    name = plain_name(column_name)
    is_named_so = name == ENTITIES or (_LIKELY_NAME.fullmatch(name) and are_labelled_as_entities(cell))
    return bool(is_named_so and spans_in(cell, or_quotes=True))


def is_missing(cell: Any) -> bool:
    """Whether a cell is empty, or holds what a library writes for a missing value."""
    return cell is None or (isinstance(cell, str | float) and bool(_MISSING.fullmatch(str(cell))))


def entities_in(cell: Any, column_name: str, is_our_output: bool) -> list[dict[str, Any]] | None:
    """The entities of a cell. Other programs may list what lies between them too, under the label ``O``."""
    if is_missing(cell):
        return None
    entities = spans_in(cell, or_quotes=True)
    if entities is None:
        raise ValueError(
            f"'{column_name}' holds {excerpt(cell)} where a list of entities belongs, each with a start, an "
            "end and a label, or with a text and a label. Mend the cell, or leave the row out with "
            "--skip-broken"
        )
    return [entity for entity in entities if is_our_output or entity["label"] != "O"]


def with_other_readings(error: Exception, head: Head, text_column: int, place: Place) -> DataError:
    """The error of a row's entities, with what else the user can do about the whole table."""
    message = error.message if isinstance(error, DataError) else f"{error}."
    if "title" in head.names and head.names[text_column] == "abstract":
        message += f" The offsets may count the title too, so join it to the abstract. {USE_KB_SCHEMA}"
    advice = option_for("entities_column", NO_COLUMN)
    return DataError(f"{message} To read only the texts, add {advice}.", place)


def spans_in(cell: Any, or_quotes: bool = False) -> list[dict[str, Any]] | None:
    """The entities in a cell, as the native format spells them. None if it holds something else.

    With ``or_quotes``, an entity may have its words in place of offsets.
    """
    members = _members_in(cell)
    if members is None:
        return None
    entities = []
    for member in members:
        found = (_quotations_of(member) if or_quotes else None) or _entities_of(member)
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
    return _with_each_label(entity, member[label])


def _quotations_of(member: Any) -> list[dict[str, Any]] | None:
    """An entity for each label of a member that has words and no offsets."""
    if not isinstance(member, dict) or states_offsets(member):
        return None
    keys = {plain_name(key): key for key in member}
    label = next((keys[name] for name in LABEL_NAMES if name in keys), None)
    quotes = [keys[name] for name in _LONE_QUOTE_NAMES if name in keys and keys[name] != label]
    quote = next((key for key in quotes if quoted_words(member[key])), None)
    if quoted_fragments(member.get("fragments")):
        quote = "fragments"
    if label is None or quote is None or (label, quote) == ("entity", "value"):
        return None
    entity = {key: value for key, value in member.items() if key not in (label, quote)}
    return _with_each_label(entity | {"text": member[quote]}, member[label])


def _with_each_label(entity: dict[str, Any], label: Any) -> list[dict[str, Any]]:
    if "meta" in entity:
        entity["meta"] = parse_nested(entity["meta"]) or None  # Parquet holds it as JSON.
    labels = label if isinstance(label, list) else [label]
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
