"""Streaming the objects of a JSON file, and taking typed values from them.

The json module parses each value, and this only steps from one to the next. A streaming parser such as ijson
gives no line numbers, and refuses the NaN and the raw tabs that real exports hold. Its C backend also turns
half of a surrogate pair into "?".
"""

import itertools
import json
import re
from collections.abc import Iterator, Set
from typing import Any, TextIO

from nerkit.data.io.limits import MAX_DEPTH, MAX_RECORD, too_deep, too_long
from nerkit.data.io.problems import DataError, Place, excerpt

_CHUNK = 1 << 16
# What the decoder finds this near the end of a chunk may be part of a number, a keyword or an escape.
_EDGE = 16
_BLANK = re.compile(r"[\s\ufeff]*")
_REQUIRED: Any = object()
_NAMES = {str: "a string", int: "a whole number", float: "a number", list: "a list", dict: "an object"}
_DECODER = json.JSONDecoder(strict=False)


def take(record: Any, key: str, kind: Any, default: Any = _REQUIRED) -> Any:
    """``record[key]``, checked to be a ``kind``: str, int, float, list, dict, or ``list[...]`` of those.

    A key that is missing or null gives ``default``, and without one is a ValueError, as is a wrong type.
    """
    if not isinstance(record, dict):
        raise ValueError(f"expected an object with '{key}', not {excerpt(record)}")
    value = record.get(key)
    if value is not None:
        return _checked(value, kind, key)
    if default is _REQUIRED:
        state = "null" if key in record else f"missing; the keys are {excerpt(list(record))}"
        raise ValueError(f"'{key}' is {state}")
    return default


def _checked(value: Any, kind: Any, key: str) -> Any:
    if type(value) is kind:
        return value
    if type(value) is list and hasattr(kind, "__args__"):
        item = kind.__args__[0]
        return [member if type(member) is item else _checked(member, item, key) for member in value]
    # Some tools write 1.0 as 1.
    if (kind is int and is_whole(value)) or (kind is float and type(value) is int and abs(value) < 1e300):
        return kind(value)
    raise ValueError(f"'{key}' holds {excerpt(value)} where {_NAMES.get(kind, 'a list')} belongs")


def is_whole(value: Any) -> bool:
    """Tables write whole numbers as 3.0 or "3"."""
    if type(value) is str:
        return value.isdecimal() and len(value) < 20
    return type(value) is int or (type(value) is float and value.is_integer())


def take_meta(record: dict[str, Any], known: Set[str]) -> dict[str, Any]:
    """A record's ``meta`` object, and with it the keys that are not ``known`` to the format."""
    meta = take(record, "meta", dict, {})
    if not record.keys() <= known:
        meta = {key: value for key, value in record.items() if key not in known and key != "meta"} | meta
    if meta:
        check_depth(meta)
    return meta


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            member
            for holder in level
            for member in (holder.values() if isinstance(holder, dict) else holder)
            if isinstance(member, dict | list)
        ]
        if not level:
            return
    raise too_deep()


def values(handle: TextIO, file: str, under: str | None = None) -> Iterator[tuple[Place, Any]]:
    """The values of JSON Lines, the members of arrays, or objects that are spread over lines.

    Args:
        handle: The text.
        file: Its name in messages.
        under: A key whose array's members take the place of the object that has it.
    """
    if under:
        return _Stream(handle, file, "", 1).values(under)
    line_number = 1
    while (first := handle.read(1)).isspace():
        line_number += first == "\n"
    if first == "[":
        return _Stream(handle, file, first, line_number).values()
    lines = iter(lambda: handle.readline(MAX_RECORD + 1), "")
    start = [first + handle.readline(MAX_RECORD)]
    try:
        _DECODER.decode(start[0])
    except (ValueError, RecursionError):
        # Either a broken first record, or one that is spread over lines. The next line tells which.
        while (following := next(lines, "")) == "\n":
            start.append(following)
        start.append(following)
        if first == "{" and not (following.startswith("{") and following.rstrip().endswith("}")):
            return _Stream(handle, file, "".join(start), line_number).values()
    return _line_values(itertools.chain(start, lines), file, line_number)


def records(handle: TextIO, file: str, under: str | None = None) -> Iterator[tuple[Place, dict[str, Any]]]:
    for place, value in values(handle, file, under):
        if isinstance(value, dict):
            yield place, value
        else:
            place.refuse(f"expected a JSON object, not {excerpt(value)}")


def _line_values(lines: Iterator[str], file: str, first_number: int) -> Iterator[tuple[Place, Any]]:
    """A value from each line, so that a broken one can be skipped."""
    for number, line in enumerate(lines, first_number):
        place = Place(file, number)
        if len(line) > MAX_RECORD:
            raise too_long(place)
        if line := line.lstrip("\ufeff").strip():
            with place:
                try:
                    value = _DECODER.decode(line)
                except (ValueError, RecursionError) as error:
                    raise _invalid(error, place) from error
                yield place, value


def _invalid(error: Exception, place: Place) -> DataError:
    if isinstance(error, RecursionError):
        return too_deep(place)
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(0, error.pos - 30) : error.pos + 30]
        return DataError(f"this is not valid JSON: {error.msg.removesuffix(' at')}, near {near!r}.", place)
    return DataError("this is not valid JSON: a number is too long.", place)


class _Stream:
    """Values that are not one a line: the members of arrays, or objects spread over lines."""

    def __init__(self, handle: TextIO, file: str, buffer: str, line: int) -> None:
        self.handle = handle
        self.file = file
        self.buffer = buffer
        self.line = line
        self.position = 0

    def values(self, under: str | None = None) -> Iterator[tuple[Place, Any]]:
        while first := self._next_character():
            for _ in self._members("]") if first == "[" else [None]:
                yield from self._under(under) if under and self._next_character() == "{" else [self._value()]

    def _under(self, wanted: str) -> Iterator[tuple[Place, Any]]:
        """The members of one key's array, without holding them all. An object that lacks it comes whole."""
        place = Place(self.file, self.line)
        others = {}
        found = False
        for _ in self._members("}"):
            _, key = self._value()
            if not isinstance(key, str) or self._next_character() != ":":
                raise self._unexpected("a key and a colon")
            self.position += 1
            if self._next_character() == "[" and key == wanted:
                found = True
                yield from (self._value() for _ in self._members("]"))
            else:
                others[key] = self._value()[1]
        if not found:
            yield place, others

    def _members(self, closer: str) -> Iterator[None]:
        """Steps to the start of each member of the array or object that opens here."""
        self.position += 1
        while self._next_character() != closer:
            yield
            following = self._next_character()
            if following == ",":
                self.position += 1
            elif following != closer:
                raise self._unexpected("a comma")
        self.position += 1

    def _unexpected(self, expected: str) -> DataError:
        found = self._next_character()
        cause = f"expected {expected}, not {found!r}" if found else "it is cut short"
        return DataError(f"this is not valid JSON: {cause}.", Place(self.file, self.line))

    def _value(self) -> tuple[Place, Any]:
        place = Place(self.file, self.line)
        while True:
            try:
                value, end = _DECODER.raw_decode(self.buffer, self.position)
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or error.pos > len(self.buffer) - _EDGE
                if unfinished and len(self.buffer) - self.position > MAX_RECORD:
                    raise too_long(place) from error
                if not (unfinished and self._fill()):
                    self._advance(error.pos)
                    raise _invalid(error, Place(self.file, self.line)) from error
            except (ValueError, RecursionError) as error:
                raise _invalid(error, place) from error
            else:
                number_may_go_on = isinstance(value, int | float) and end > len(self.buffer) - _EDGE
                if not (number_may_go_on and self._fill()):
                    self._advance(end)
                    return place, value

    def _next_character(self) -> str:
        while True:
            blank = _BLANK.match(self.buffer, self.position)
            self._advance(blank.end() if blank else self.position)
            if self.position < len(self.buffer) or not self._fill():
                return self.buffer[self.position : self.position + 1]

    def _advance(self, position: int) -> None:
        self.line += self.buffer.count("\n", self.position, position)
        self.position = position

    def _fill(self) -> bool:
        # Growing by the size held keeps the repeated parsing of a long record linear.
        held = len(self.buffer) - self.position
        more = self.handle.read(max(_CHUNK, min(held, MAX_RECORD - held)))
        if more:
            self.buffer = self.buffer[self.position :] + more
            self.position = 0
        return bool(more)
