"""The base of the readers of files, and what they are shown and asked when a format is detected."""

import io
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar

from overrides import override

from nerkit.data.document import Document
from nerkit.data.io import json_values
from nerkit.data.io.files import DataFile, find_files
from nerkit.data.io.problems import DataError, Problems
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.splits import of_one_split
from nerkit.errors import ConfigError

_JSON = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*\]\s*$')
_SIZE = 1 << 16
_LARGEST = 1 << 22


class Evidence(IntEnum):
    """How strongly the start of a file points to a format. The strongest wins, and a tie is a question."""

    NONE = 0
    """The file is not in the format. False means this."""

    POSSIBLE = 1
    """Ordinary text could look the same. ``predict`` reads it as text, and other commands ask."""

    SUFFIX = 2
    """Only its name says so, as with ``.tsv``. A reader that knows the content goes first."""

    CONTENT = 3
    """It has a structure that ordinary text cannot have. True means this."""

    DECLARED = 4
    """It names its format in a header, or the format's other files lie beside it."""


class Sample:
    """The start of a file: its ``text`` and whole ``lines``, or if it is JSON its first ``records``.

    A file that is not text has none of these, and ``unreadable`` says why. Its suffix can still tell.
    """

    def __init__(self, file: DataFile) -> None:
        self.file = file
        self.unreadable: DataError | None = None
        try:
            self.text = _start_of(file)
        except DataError as error:
            self.text = ""
            self.unreadable = error
        self.is_json = bool(_JSON.match(self.text))

    @cached_property
    def lines(self) -> list[str]:
        lines = [] if self.is_json else [line.removeprefix("\ufeff") for line in self.text.split("\n")]
        return lines[:-1] if len(self.text) == _SIZE else lines

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        text = self.text
        size = _SIZE
        while self.is_json:
            try:
                quietly = Problems(skip_broken=True, keep=True)
                found.extend(
                    record for _, record in quietly.watch(json_values.records(io.StringIO(text), ""))
                )
            except DataError:
                pass  # The sample ends inside a record.
            if found or len(text) < size or size >= _LARGEST:
                break
            size *= 8
            text = self.file.head(size)
        return found

    def has(self, *keys: str) -> bool:
        """Whether one of the records has all of these keys."""
        return any(all(key in record for key in keys) for record in self.records)

    def members(self, key: str) -> list[Any]:
        """What the lists under ``key`` hold, across the records."""
        return [item for record in self.records if isinstance(record.get(key), list) for item in record[key]]


def _start_of(file: DataFile) -> str:
    if not file.path.is_file():
        # A pipe of JSON Lines is told by its first line, so that each is answered as it arrives.
        first_line = file.head(_SIZE, one_line=True)
        if _JSON.match(first_line) and first_line.rstrip().endswith("}"):
            return first_line
    return file.head(_SIZE)


def is_text_encoding(name: object) -> bool:
    try:
        "".encode(str(name))
    except (LookupError, ValueError):
        return False
    return True


class FileReader(DatasetReader):
    """A reader of one format, from files, folders, globs and standard input. Implement `read_file`.

    In a folder it reads the files with one of its ``suffixes``, or all files if it lists none.
    ``companions`` are the suffixes of the files that hold the texts of a stand-off format. With
    ``keeps_splits_apart``, annotated files such as train.csv and test.csv are refused when given together.

    Args:
        encoding: The encoding of text files that have no byte-order mark. By default, UTF-8.
    """

    suffixes: ClassVar[tuple[str, ...]] = ()
    companions: ClassVar[tuple[str, ...]] = ()
    keeps_splits_apart: ClassVar[bool] = False

    @override
    def set_shared_keys(self, encoding: str | None = None) -> None:
        if encoding is not None and not is_text_encoding(encoding):
            raise ConfigError(
                f"there is no encoding '{encoding}'. Give one such as cp1252, gbk or utf-16-le."
            )
        self.text_encoding = encoding

    @classmethod
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        """Whether a file that starts like this is in the format. The ``auto`` reader asks.

        Answer True only on what ordinary text cannot give. An `Evidence` says more exactly how sure it is.
        """
        return False

    @classmethod
    def is_surely_annotated(cls, file: DataFile) -> bool:
        """Whether to read a file that lies among other formats, though only its suffix was recognized."""
        return False

    @override
    def read(self, source: str) -> Iterator[Document]:
        files, listed = find_files(source, self.text_encoding)
        if listed and self.suffixes:
            wanted = self.suffixes + self.companions
            endings = " or ".join(filter(None, wanted))
            for file in files:
                if file.suffix not in wanted:
                    file.at().warn("file left out", f"not read: this format's files end in {endings}.")
            files = [file for file in files if file.suffix in wanted]
        if not files:
            raise DataError(f"'{source}' holds no files of this format.")
        yield from self.read_files(files)

    def read_files(self, files: Sequence[DataFile]) -> Iterator[Document]:
        """Override this when several files make one document."""
        documents = self._read_each(files)
        checks_splits = self.keeps_splits_apart and self.purpose != "tagging"
        return of_one_split(documents, files) if checks_splits else documents

    def _read_each(self, files: Sequence[DataFile]) -> Iterator[Document]:
        for file in files:
            with file.at():
                yield from self.read_file(file)

    def read_file(self, file: DataFile) -> Iterator[Document]:
        raise NotImplementedError
