"""What the formats' readers have in common, most of it for JSON."""

import itertools
from collections.abc import Iterable, Set
from typing import Any

from nerkit.data import FileReader, OffsetUnit, option_for, take

JSON_SUFFIXES: tuple[str, ...] = (".json", ".jsonl", ".ndjson")
_MOST_CHOICES = 6


class CharacterJsonReader(FileReader):
    """A JSON format whose offsets count characters."""

    suffixes = JSON_SUFFIXES

    def __init__(self, offsets: OffsetUnit | None = None) -> None:
        self.offsets = offsets


def name(record: Any, key: str) -> str | None:
    """An id or a label, which tools write as a string or as a number."""
    if isinstance(record, dict) and type(record.get(key)) in (int, float):
        return str(take(record, key, int))
    return take(record, key, str, None)


def triple(value: Any, key: str) -> tuple[int, int, str]:
    """An entity written as ``[start, end, label]``. Scores may follow."""
    if not isinstance(value, list) or len(value) < 3:
        raise ValueError(f"'{key}' holds {repr(value)[:60]} where [start, end, label] belongs")
    parts = dict(zip(("start", "end", "label"), value, strict=False))
    return take(parts, "start", int), take(parts, "end", int), name(parts, "label") or ""


def objects_with(values: list[Any], *keys: str) -> bool:
    """Whether one of the values is an object with all of these keys."""
    return any(isinstance(value, dict) and all(key in value for key in keys) for value in values)


def has_words(values: list[Any]) -> bool:
    return any(isinstance(value, str) for value in values)


def check_none_elsewhere(record: dict[str, Any], key: str, known: Set[str]) -> None:
    """Refuse a record that lacks ``key`` and has spans under another, lest it pass for unannotated."""
    if key in record:
        return
    for other, value in record.items():
        if other not in known and isinstance(value, list) and any(map(_holds_a_span, value)):
            raise ValueError(
                f"'{other}' looks like annotations, but this format has them in '{key}'. Rename it"
            )


def _holds_a_span(value: Any) -> bool:
    """Whether it is an object or a list with both a number and a name in it, or a list of those."""
    parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    flat = [item for part in parts for item in (part if isinstance(part, list) else [part])]
    return {int, str} <= set(map(type, flat))


def option_choices(option: str, values: Iterable[str]) -> str:
    """Advice that can be pasted: ``--option NAME=VALUE`` for each of the first few values."""
    first_few = itertools.islice(values, _MOST_CHOICES)
    return " or ".join(option_for(option, value[:200]) for value in first_few)
