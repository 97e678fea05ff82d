"""Telling an entity that has no offsets from one whose offsets are broken, or under keys of its own."""

import re
from typing import Any

_OFFSET_KEY = re.compile(
    r"(?i)((char(acter)?|tok(en)?|word|span|entity|text)[ _-]?)?"
    r"(start|begin|end|stop|from|to|offset|span|range|pos|position|location|interval|fragment|index)s?"
    r"([ _-]?(char(acter)?|tok(en)?|offset|pos|position|idx|index))?"
)
_NUMBERS = re.compile(r"[\W_]*\d[\W\d_]*")


def states_offsets(entity: dict[str, Any]) -> bool:
    """Whether an entity has numbers under a key such as ``begin`` or ``span``.

    Placing it by its words would pass over those, and could choose another mention.
    """
    return any(
        _OFFSET_KEY.fullmatch(str(key))
        and _has_numbers(value)
        and not (key == "fragments" and quoted_fragments(value))
        for key, value in entity.items()
    )


def quoted_words(value: Any) -> list[str] | None:
    """The words of each fragment, from one quote or a list of them. None if the value is neither."""
    if isinstance(value, str):
        return [value]
    is_words = isinstance(value, list) and value and all(isinstance(member, str) for member in value)
    return list(value) if is_words else None


def quoted_fragments(value: Any) -> list[str] | None:
    """`quoted_words` for the key ``fragments``, where ``["3", "7"]`` is a broken pair of offsets."""
    return quoted_words(value) if isinstance(value, list) and not _are_offsets(value) else None


def _are_offsets(members: list[Any]) -> bool:
    return all(isinstance(member, str) and _NUMBERS.fullmatch(member) for member in members)


def _has_numbers(value: Any, depth: int = 3) -> bool:
    if isinstance(value, dict | list):
        members = value.values() if isinstance(value, dict) else value
        return depth > 0 and any(_has_numbers(member, depth - 1) for member in members)
    if isinstance(value, str):
        return bool(_NUMBERS.fullmatch(value))
    return type(value) in (int, float) and value == value  # NaN is how pandas leaves a cell empty.
