"""Which encoding a file is read in: the one that its byte-order mark or the user names. None is guessed."""

import json
from collections.abc import Iterator
from contextvars import ContextVar
from typing import TypeVar

from nerkit.data.io.problems import DataError, Place

T = TypeVar("T")

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
NAME_THE_ENCODING = (
    "Name its encoding, as with --option encoding=cp1252 for Western Windows, or gbk for Chinese."
)
SAVE_IT_AS_UTF8 = (
    "Save this file again as UTF-8. A named encoding applies to every file that is read, and garbles those "
    "in UTF-8. Only if there are none, add --option encoding=NAME."
)
"""What to advise in place of `NAME_THE_ENCODING` where the reader has other files to read."""

# Not an argument of DataFile, so that it also reaches the files that a plugin's reader opens for itself.
named_encoding: ContextVar[str | None] = ContextVar("named_encoding", default=None)


def encoding_of(start: bytes) -> str:
    """The encoding of a file that starts with these bytes."""
    # No one codec honours every mark. What this answers for a file without one is a guess, and is not used.
    marked = json.detect_encoding(start)
    return marked if marked in _MARKED else named_encoding.get() or "utf-8"


def undecodable(start: bytes, place: Place) -> DataError:
    """The error for a file that starts with these bytes, and is not valid in its encoding."""
    name = encoding_of(start).removesuffix("-sig").upper()
    if json.detect_encoding(start) in _MARKED:
        return DataError(f"this is not valid {name}, which its byte-order mark names. Save it again.", place)
    return DataError(f"this is not valid {name}. {NAME_THE_ENCODING}", place)


def is_text_encoding(name: object) -> bool:
    try:
        "".encode(str(name))
    except (LookupError, ValueError):
        return False
    return True


def in_encoding(encoding: str | None, items: Iterator[T]) -> Iterator[T]:
    """Pass ``items`` on, with ``encoding`` named for the files that are opened while each is made."""
    while encoding:
        # Set only while the reader runs: the caller may be reading something else in between.
        token = named_encoding.set(encoding)
        try:
            item = next(items)
        except StopIteration:
            return
        finally:
            named_encoding.reset(token)
        yield item
    yield from items
