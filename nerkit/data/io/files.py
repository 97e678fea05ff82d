"""Finding the files that a user means, and reading them as text, lines, JSON or XML."""

import glob
import gzip
import io
import json
import os
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, TextIO
from xml.etree.ElementTree import Element

from nerkit.data.io import json_values, xml_elements
from nerkit.data.io.archives import UnpackedArchive, archive_holding, archive_stem, is_archive, is_litter
from nerkit.data.io.limits import MAX_RECORD, MAX_UNPACKED, check_unpacked, read_zlib, too_long
from nerkit.data.io.problems import NAME_THE_ENCODING, DataError, Place, excerpt, note_file, note_opened

STDIN = "-"
_HEAD = 1 << 16
_MARKED_ENCODINGS = ("utf-8-sig", "utf-16", "utf-32")
_ABOUT = re.compile(
    r"(?i)(readme|licen[cs]e)(\..*)?|.*\.conf|thumbs\.db|desktop\.ini|tag_names\.txt"
    # What Hugging Face's datasets keeps beside the data. Its caches hold the same rows again.
    r"|dataset_(infos?|dict)\.json|cache-[0-9a-f]{16}(_\d+_of_\d+)?\.arrow"
    # Spark's markers, and Excel's lock on an open workbook.
    r"|_success|_(common_)?metadata|_(started|committed)_\d+|~\$.*"
)
_LABEL_MAPS = ("label.json", "label2id.json")
_SPLIT_FILES = re.compile(r"\b(train|test)\S*\.json")
_NOT_TEXT = (
    "this is not text, or is UTF-16 without a byte-order mark, which needs --option encoding=utf-16-le. "
    "An archive is read when it is given by its own path."
)
_BINARY = {
    b"PAR1": "this is a Parquet file. Read it with --format parquet.",
    b"ARRO": "this is an Arrow file. Read it with --format arrow.",
    b"\xff\xff\xff\xff": "this is not text. If it is an Arrow stream, read it with --format arrow.",
    b"PK\x03\x04": "this is an Office file or a zip archive. Read a workbook with --format excel, and "
    "export anything else as text. An archive is read when it is given by its own path, which ends in .zip.",
}


class DataFile:
    """One input file, gzipped or not. It is UTF-8 unless a byte-order mark or ``encoding`` says otherwise.

    ``name`` is what to call a document that fills the file: its path below the folder that the user gave,
    without suffixes. ``suffix`` is in lower case, and looks past ``.gz``. ``path`` can be opened, while
    ``str(file)`` is for messages: they differ for the member of an archive, which is a temporary copy.
    """

    def __init__(self, path: str | Path, name: str | None = None, encoding: str | None = None) -> None:
        self.path = Path(path)
        self.encoding = encoding
        plain = self.path.with_suffix("") if self.path.suffix.lower() == ".gz" else self.path
        self.suffix = plain.suffix.lower()
        self.name = name or plain.stem
        self._pipe: BinaryIO | None = None
        self._peeked = bytearray()
        self._archive = archive_holding(self.path)  # Holding it keeps its files on the disk.

    def __str__(self) -> str:
        if self._archive:
            return self._archive.name_of(self.path)
        return "standard input" if str(self.path) == STDIN else str(self.path)

    def at(self, line: int | None = None) -> Place:
        return Place(str(self), line)

    def beside(self, suffix: str) -> "DataFile | None":
        """The file of the same name with another suffix, if there is one."""
        stem = str(self.path)[: str(self.path).lower().rindex(self.suffix)] if self.suffix else self.path
        for ending in (suffix, suffix.upper(), f"{suffix}.gz"):
            if (path := Path(f"{stem}{ending}")).is_file():
                return DataFile(path, self.name, self.encoding)
        return None

    def near(self, relative: str) -> "DataFile | None":
        """The file at a path from this one's folder, if there is one. It is never outside its archive."""
        path = Path(os.path.normpath(self.path.parent / relative))
        is_file = os.path.isfile(path)  # noqa: PTH113 (Path raises on a long name)
        is_outside = self._archive and not path.is_relative_to(self._archive.folder)
        return DataFile(path, encoding=self.encoding) if is_file and not is_outside else None

    def text(self) -> str:
        """The whole file, with its line ends as they are."""
        with self._open(newline="") as handle:
            text = handle.read(MAX_RECORD + 1)
        if len(text) > MAX_RECORD:
            raise too_long(self.at())
        return text

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number and its text without the line end."""
        for number, line in enumerate(self.raw_lines(), 1):
            # Files joined with cat keep their byte-order marks.
            yield number, line.rstrip("\r\n").removeprefix("\ufeff")

    def raw_lines(self) -> Iterator[str]:
        """Each line with its line end as it is, for a parser such as the csv module's."""
        with self._open(newline="") as handle:
            for number, line in enumerate(iter(partial(handle.readline, MAX_RECORD + 1), ""), 1):
                if len(line) > MAX_RECORD:
                    raise too_long(self.at(number))
                yield line

    def blocks(self) -> Iterator[list[tuple[int, str]]]:
        """The runs of `lines` between blank lines."""
        block: list[tuple[int, str]] = []
        size = 0
        for number, line in self.lines():
            if line.strip(" \t"):
                block.append((number, line))
                size += len(line) + 1
                if size > MAX_RECORD:
                    raise too_long(self.at(block[0][0]))
            elif block:
                yield block
                block, size = [], 0
        if block:
            yield block

    def records(self, under: str | None = None) -> Iterator[tuple[Place, dict[str, Any]]]:
        """The objects of JSON Lines, of a JSON array, or of a file that holds one.

        An object with an array at the key ``under`` gives the members of that array instead.
        """
        with self._open() as handle:
            yield from json_values.records(handle, str(self), under)

    def values(self, under: str | None = None) -> Iterator[tuple[Place, Any]]:
        """Like `records`, for a format whose records are not all objects."""
        with self._open() as handle:
            yield from json_values.values(handle, str(self), under)

    def zlib_bytes(self) -> bytes:
        """The bytes of a file that another library will unpack with zlib, checked against the limit."""
        with self._bytes() as handle:
            return read_zlib(handle, self.at(), "Save it as several smaller files.")

    @contextmanager
    def seekable_bytes(self) -> Iterator[BinaryIO]:
        """The file's bytes, for a library that seeks. A pipe or a gzipped file is copied to disk first."""
        with self._bytes() as handle:
            if self._pipe is None and not isinstance(handle, gzip.GzipFile):
                yield handle
                return
            packed_size = MAX_UNPACKED if self._pipe else self.path.stat().st_size
            with tempfile.TemporaryFile() as copy:
                while chunk := handle.read(1 << 20):
                    copy.write(chunk)
                    check_unpacked(copy.tell(), packed_size, 1, self.at(), "Save it as a plain file.")
                copy.seek(0)
                yield copy

    def elements(self, tag: str) -> Iterator[tuple[Place, Element]]:
        """The XML elements named ``tag``, one at a time. Entity declarations are refused."""
        # Given bytes, the parser goes by the XML declaration, which the user's word overrides.
        with self._open(newline="") if self.encoding else self._bytes() as handle:
            yield from xml_elements.elements(handle, tag, str(self))

    def head(self, size: int = _HEAD, *, one_line: bool = False) -> str:
        """The file's first characters, to tell its format by. A pipe can still be read from its start."""
        with self._open(peek=True) as handle:
            return handle.readline(size) if one_line else handle.read(size)

    @contextmanager
    def _bytes(self, peek: bool = False) -> Iterator[Any]:
        if not peek:
            note_file(str(self))
        with ExitStack() as stack:
            handle: Any
            if str(self.path) != STDIN and self.path.is_file():
                handle = stack.enter_context(self.path.open("rb"))
            else:
                if self._pipe is None:
                    self._pipe = sys.stdin.buffer if str(self.path) == STDIN else self.path.open("rb")
                handle = io.BufferedReader(_Replay(self._pipe, self._peeked, peek))
            try:
                yield gzip.GzipFile(fileobj=handle) if handle.peek(2)[:2] == b"\x1f\x8b" else handle
            except (gzip.BadGzipFile, zlib.error, EOFError) as error:
                raise DataError(f"the gzip file is damaged or cut short ({error}).", self.at()) from error

    @contextmanager
    def _open(self, newline: str | None = None, peek: bool = False) -> Iterator[TextIO]:
        with self._bytes(peek) as handle:
            if not peek and self._pipe is None:
                # A gzipped file is as far read as the file under it.
                note_opened(self.path, getattr(handle, "fileobj", handle))
            start = handle.peek(64)[:64]
            # No one codec honours every mark. For a file without one, the answer is a guess, and is not used.
            marked = json.detect_encoding(start)
            encoding = marked if marked in _MARKED_ENCODINGS else self.encoding or "utf-8"
            if start[:4] in _BINARY and 0 in start:
                raise DataError(_BINARY[start[:4]], self.at())
            # NUL is valid in UTF-8, so decoding alone would pass these files as text.
            if start.decode(encoding, "ignore").count("\0") > 1:
                raise DataError(_NOT_TEXT, self.at())
            try:
                # Peeking only tells the format, so a bad byte can wait for the reading.
                yield io.TextIOWrapper(handle, encoding, "replace" if peek else "strict", newline)
            except UnicodeError as error:
                message = f"this is not valid {encoding.removesuffix('-sig').upper()}"
                if marked in _MARKED_ENCODINGS:
                    message += ", which its byte-order mark names. Save it again."
                else:
                    message += f". {NAME_THE_ENCODING}"
                raise DataError(message, self.at(self._undecodable_line(encoding))) from error

    def _undecodable_line(self, encoding: str) -> int | None:
        """The line of the first bad byte, if the file can be read again and split into lines as bytes."""
        if self._pipe or b"\n".decode(encoding, "ignore") != "\n":
            return None
        with self._bytes() as handle:
            for number, line in enumerate(iter(lambda: handle.readline(MAX_RECORD), b""), 1):
                try:
                    line.decode(encoding)
                except UnicodeError:
                    return number
        return None


class _Replay(io.RawIOBase):
    """A pipe from its start: the bytes that were ``seen``, and then the rest. Peeking adds to those seen."""

    def __init__(self, pipe: Any, seen: bytearray, peek: bool) -> None:
        self._pipe = pipe
        self._seen = seen
        self._peek = peek
        self._position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._seen[self._position : self._position + len(buffer)]
        if not data:
            data = self._pipe.read1(len(buffer))
            if self._peek:
                self._seen += data
        self._position += len(data)
        buffer[: len(data)] = data
        return len(data)


def find_files(
    source: str, encoding: str | None = None, *, unpack: bool = True
) -> tuple[list[DataFile], bool]:
    """The files of a file, folder, archive or glob, in order, and whether they came from listing a folder.

    An archive stands for a folder, and the path may go on inside it: ``corpus.zip/train/*.ann``.

    Args:
        source: The path, or ``-`` for standard input.
        encoding: The encoding that the user named for the files.
        unpack: Whether archives give their members. If not, each is one file, as it is on the disk.
    """
    if not source:
        raise DataError("the path to read is empty. Give a file, a folder or a glob.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    archive = next(filter(is_archive, (path, *path.parents)), None)
    if archive:
        inner = path.relative_to(archive)
        return _members(archive, inner, encoding) if unpack else ([DataFile(archive)], False)
    matches = [path] if source == STDIN else _matches(path)
    if not matches:
        raise DataError(f"there is no file or folder '{source}' (looked from {Path.cwd()}).")
    files, listed = _files_of(path, matches, encoding)
    archives = {file.path for file in files if is_archive(file.path)} if unpack else set()
    if len(archives) < len(files):
        # An archive that lies among a folder's other files is most often the one that they came from.
        archives.intersection_update(matches)
    opened = [member for file in files for member in (_opened(file) if file.path in archives else [file])]
    return opened, listed or bool(archives)


def _matches(path: Path) -> list[Path]:
    if path.exists():
        return [path]
    return [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207


def _files_of(path: Path, matches: list[Path], encoding: str | None) -> tuple[list[DataFile], bool]:
    """The files that ``path`` matched or holds, named from the last folder that it spells out."""
    if matches == [path] and not path.is_dir():
        return [DataFile(path, encoding=encoding)], False
    paths = sorted({found for match in matches for found in (_walk(match) if match.is_dir() else [match])})
    root = path
    while not root.is_dir():
        root = root.parent
    files = [DataFile(found, encoding=encoding) for found in paths]
    for file in files:
        file.name = (file.path.parent.relative_to(root) / file.name).as_posix()
    return files, any(match.is_dir() for match in matches)


def _members(archive: Path, inner: Path, encoding: str | None) -> tuple[list[DataFile], bool]:
    """The files at the path ``inner`` of an archive."""
    unpacked = UnpackedArchive(archive)
    path = unpacked.folder / inner if inner.parts else unpacked.top
    matches = [] if ".." in inner.parts else _matches(path)
    if not matches:
        entries = sorted(entry.relative_to(unpacked.folder).as_posix() for entry in unpacked.top.iterdir())
        raise DataError(f"it holds no '{inner}'. It holds {excerpt(entries)}.", Place(str(archive)))
    return _files_of(path, matches, encoding)


def _opened(archive: DataFile) -> list[DataFile]:
    """The files of one archive among several, named as if it were a folder."""
    folder = PurePosixPath(archive.name).parent / archive_stem(archive.path)
    members, _ = _members(archive.path, Path(), archive.encoding)
    for member in members:
        member.name = str(folder / member.name)
    return members


def _walk(folder: Path) -> Iterator[Path]:
    """Every file below ``folder`` but the hidden ones and those that describe the data."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_litter(name)]
        for name in names:
            path = Path(parent, name)
            about = _ABOUT.fullmatch(name) and not path.with_suffix(".ann").exists()
            is_state = name == "state.json" and "dataset_info.json" in names
            is_label_map = name in _LABEL_MAPS and _SPLIT_FILES.search(" ".join(names))
            if not (about or is_state or is_label_map or is_litter(name)):
                yield path
