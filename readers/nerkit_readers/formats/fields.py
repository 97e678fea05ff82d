"""What the formats' readers have in common, most of it for JSON."""

from collections.abc import Collection
from typing import Any

from nerkit.data import FileReader, Mention, OffsetUnit, Place, take

JSON_SUFFIXES: tuple[str, ...] = (".json", ".jsonl", ".ndjson")


class CharacterReader(FileReader):
    """A format whose offsets count characters.

    Args:
        offsets: What offsets count, where no quoted text shows it. By default, code points.
    """

    def __init__(self, offsets: OffsetUnit | None = None) -> None:
        self.offsets = offsets


class CharacterJsonReader(CharacterReader):
    """Such a format in JSON."""

    suffixes = JSON_SUFFIXES


def name(record: Any, key: str) -> str | None:
    """An id or a label, which tools write as a string or as a number."""
    if isinstance(record, dict) and type(record.get(key)) in (int, float):
        return str(take(record, key, int))
    return take(record, key, str, None)


def listed_mention(value: Any, key: str, place: Place, inclusive: bool = False) -> Mention:
    """An entity written as ``[start, end, label]`` under ``key``. Scores may follow."""
    if not isinstance(value, list) or len(value) < 3:
        raise ValueError(f"'{key}' holds {repr(value)[:60]} where [start, end, label] belongs")
    parts = dict(zip(("start", "end", "label"), value, strict=False))
    span = take(parts, "start", int), take(parts, "end", int) + inclusive
    return Mention(name(parts, "label") or "", [span], place)


def from_columns(fields: dict[str, Any], keys: Collection[str], what: str) -> list[dict[str, Any]]:
    """A list of objects, from the form in which Hugging Face datasets store it: a list for each key."""
    columns = [take(fields, key, list) for key in keys]
    if len(set(map(len, columns))) > 1:
        raise ValueError(f"the lists in {what} differ in length")
    return [dict(zip(keys, values, strict=True)) for values in zip(*columns, strict=True)]


def objects_with(values: list[Any], *keys: str) -> bool:
    """Whether one of the values is an object with all of these keys."""
    return any(isinstance(value, dict) and all(key in value for key in keys) for value in values)


def has_words(values: list[Any]) -> bool:
    return any(isinstance(value, str) for value in values)
