import json
from collections.abc import Iterable
from typing import TextIO

from overrides import override

from nerkit.data.document import Document
from nerkit.data.records import to_record
from nerkit.data.writers.base import DatasetWriter

_ENCODER = json.JSONEncoder(ensure_ascii=False)
# Other tools cut lines at the first three; the rest would steer a terminal.
_ESCAPES = {
    code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029, *range(0x7F, 0xA0), *range(0xD800, 0xE000))
}


def json_line(value: object) -> str:
    """One line of JSON that any UTF-8 stream takes, lone surrogates included."""
    line = _ENCODER.encode(value)
    return (line if line.isprintable() else line.translate(_ESCAPES)) + "\n"


def write_array(values: Iterable[object], stream: TextIO) -> None:
    """A JSON array with a member a line, written as they come."""
    separator = "[\n"
    for value in values:
        stream.write(separator + json_line(value).rstrip("\n"))
        separator = ",\n"
    stream.write("[]\n" if separator == "[\n" else "\n]\n")


@DatasetWriter.register("jsonl")
class JsonlWriter(DatasetWriter):
    """The native format: one JSON object a line. It holds everything."""

    suffixes = (".jsonl", ".ndjson")
    holds_coverage = True

    @override
    def write(self, documents: Iterable[Document], stream: TextIO) -> None:
        for document in documents:
            stream.write(json_line(to_record(document)))


@DatasetWriter.register("json")
class JsonWriter(DatasetWriter):
    """The records of ``jsonl`` as one JSON array, which that format's reader reads too."""

    suffixes = (".json",)
    holds_coverage = True

    @override
    def write(self, documents: Iterable[Document], stream: TextIO) -> None:
        write_array(map(to_record, documents), stream)
