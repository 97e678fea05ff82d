"""An entity's concepts and attributes, as readers, networks and stages keep them in its ``meta``."""

from collections.abc import Mapping
from typing import Any

from nerkit.data.document import Entity

AttributeValue = bool | str
"""A flag, such as ``negated``, is true or false. A choice, such as ``severity``, is a text."""
Attributes = dict[str, AttributeValue]

USUAL_FLAGS = ("negated", "hypothetical", "historical", "other_person")

_FLAG_SPELLINGS = {"true": True, "yes": True, "false": False, "no": False}
_NUMBERS = {"0": False, "0.0": False, "1": True, "1.0": True}


def concepts_of(entity: Entity) -> list[str] | None:
    """An entity's concept ids. An empty list means "no concept", and None that nobody has linked it.

    In gold, each of the ids is right. In a prediction, the first is the answer and the others are next best.
    """
    concepts = entity.meta.get("concepts")
    if isinstance(concepts, str | int):
        concepts = [concepts]
    return [str(concept) for concept in concepts] if isinstance(concepts, list | tuple) else None


def mention_key(entity: Entity) -> str:
    """What two mentions share if one counts as seen where the other was trained on."""
    return " ".join(entity.text.casefold().split())


def attributes_of(entity: Entity) -> dict[str, AttributeValue]:
    """An entity's flags and choices. A flag that it lacks is false, and such a choice was not made."""
    return attributes_in(entity.meta)


def attributes_in(meta: Mapping[str, Any]) -> dict[str, AttributeValue]:
    given = meta.get("attributes")
    values = (
        {name: attribute_value(value) for name, value in given.items()} if isinstance(given, Mapping) else {}
    )
    # Under another name, 0 and 1 may be the first two of several grades.
    values |= {name: _NUMBERS[str(values[name])] for name in USUAL_FLAGS if values.get(name) in _NUMBERS}
    return {name: value for name, value in values.items() if value is not None}


def attribute_value(given: Any) -> AttributeValue | None:
    """A value as someone wrote it, as a flag or a choice. None if it is neither."""
    # Some annotation tools keep even a single choice in a list, and a flag as a word.
    if isinstance(given, list) and len(given) == 1:
        return attribute_value(given[0])
    if isinstance(given, bool):
        return given
    if isinstance(given, str | int | float) and given != "":
        return _FLAG_SPELLINGS.get(str(given).lower(), str(given))
    return None
