"""Streaming the records of an XML file, safely."""

from collections import deque
from collections.abc import Iterator
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from nerkit.data.io.limits import MAX_DEPTH, MAX_RECORD, too_deep, too_long
from nerkit.data.io.problems import NAME_THE_ENCODING, DataError, Place

_CHUNK = 1 << 16
_BAD_CHARACTER = f"Look for a bare & or <. Or is the file not UTF-8? {NAME_THE_ENCODING}"


class _Records:
    """A parser's target that builds a tree for each element named ``tag``, and keeps nothing else."""

    def __init__(self, tag: str, file: str) -> None:
        self.tag = tag
        self.file = file
        self.parser = XMLParser(target=self)
        self.finished: deque[tuple[Place, Element]] = deque()
        self.builder: TreeBuilder | None = None
        self.place = Place(file)
        self.depth = 0
        self.record_depth = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise too_deep(self.place)
        if self.builder is None and tag == self.tag:
            self.builder = TreeBuilder()
            self.record_depth = self.depth
            self.place = Place(self.file, self.parser.parser.CurrentLineNumber)
        if self.builder:
            self.builder.start(tag, attributes)

    def data(self, text: str) -> None:
        if self.builder:
            self.builder.data(text)

    def end(self, tag: str) -> None:
        if self.builder:
            element = self.builder.end(tag)
            if self.depth == self.record_depth:
                self.finished.append((self.place, element))
                self.builder = None
        self.depth -= 1

    def close(self) -> None:
        """The parser calls this at the end, when no element is open."""


def elements(handle: IO[Any], tag: str, file: str) -> Iterator[tuple[Place, Element]]:
    """The elements named ``tag`` in a stream of bytes or text. ``file`` is its name in messages."""
    records = _Records(tag, file)
    pending = 0  # The size of what has been read since the last record ended.
    chunk = handle.read(_CHUNK).lstrip()
    try:
        while chunk:
            records.parser.feed(chunk)
            pending = 0 if records.finished else pending + len(chunk)
            if pending > MAX_RECORD:
                raise too_long(records.place)
            while records.finished:
                yield records.finished.popleft()
            chunk = handle.read(max(_CHUNK, pending))
        records.parser.close()
    except ParseError as error:
        is_bad_character = "token" in str(error) or "encoding" in str(error)
        cause = f" {_BAD_CHARACTER}" if is_bad_character else ""
        raise DataError(f"the XML is malformed: {error}.{cause}", Place(file, error.position[0])) from error
    except DefusedXmlException as error:
        raise DataError(
            "the XML declares entities, which are never expanded. Remove them.", Place(file)
        ) from error
    except UnicodeDecodeError:
        raise  # From a stream of text, whose owner can find the line.
    except (LookupError, ValueError) as error:
        raise DataError(
            f"the XML's encoding cannot be read ({error}). {NAME_THE_ENCODING}", Place(file)
        ) from error
    yield from records.finished
