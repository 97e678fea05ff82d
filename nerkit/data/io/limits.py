"""Bounds on what is read, far above real data, so that a wrong file is refused instead of filling memory."""

import copy
import lzma
import os
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

from nerkit.data.io.problems import DataError, Place

MAX_RECORD = 50_000_000
"""Characters in one line, JSON value, XML record or text file."""

MAX_DEPTH = 100
"""Levels of XML elements, and of JSON values that are passed through."""

MAX_COVER = 200
"""How many times over a document's entities may cover its text."""

MAX_UNPACKED = 2_000_000_000
"""Bytes that one archive, workbook or other compressed file that is read whole may unpack to."""

MAX_EXPANSION = 200
"""How many times its own size such a file may unpack to, once that is over `_SMALL_UNPACKED` bytes.

Real text is far below this. It refuses a small file of repeats long before `MAX_UNPACKED` would.
"""

_SMALL_UNPACKED = 100_000_000

MAX_CELLS = 50_000_000
"""Cells of a workbook's sheet, from the first to the last row and column that hold anything."""

MAX_SPARSE_CELLS = 2_000_000
"""The same for a sheet in which nearly all of those cells are empty."""

MAX_MEMBERS = 200_000
"""Files and folders in one archive."""

# zipfile raises RuntimeError for a password, and its subclass NotImplementedError for an unknown method.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)


def too_long(place: Place) -> DataError:
    return DataError(
        f"one record is longer than the limit of {MAX_RECORD:,} characters. Split it into documents.", place
    )


def too_deep(place: Place | None = None) -> DataError:
    return DataError(f"the record is nested deeper than the limit of {MAX_DEPTH} levels.", place)


def check_unpacked(size: int, packed_size: int, members: int, place: Place, advice: str) -> None:
    """Refuse a file that unpacks past `MAX_UNPACKED`, `MAX_EXPANSION` or `MAX_MEMBERS`.

    Args:
        size: The bytes that it is known to unpack to so far.
        packed_size: The bytes that they come from.
        members: The members that it is known to hold so far.
        place: The packed file.
        advice: A sentence that says what the user can do instead.
    """
    if size > MAX_UNPACKED:
        raise DataError(f"it unpacks to more than the limit of {MAX_UNPACKED:,} bytes. {advice}", place)
    if size > max(_SMALL_UNPACKED, MAX_EXPANSION * packed_size):
        raise DataError(
            f"it unpacks to more than the limit of {MAX_EXPANSION} times its size. {advice}", place
        )
    if members > MAX_MEMBERS:
        raise DataError(f"it holds more than the limit of {MAX_MEMBERS:,} files. {advice}", place)


def check_zip(file: Path | BinaryIO, place: Place, advice: str) -> None:
    """Refuse a zip file, such as a workbook, that another library would unpack past the limits.

    The sizes that the file declares are checked before anything is unpacked. The other library may not
    hold the members to those sizes, so each is then unpacked once, without being kept.

    Args:
        file: The zip file. An open one is left at no particular position.
        place: What to call it in messages.
        advice: A sentence that says what the user can do with a file that is too large.
    """
    packed_size = file.stat().st_size if isinstance(file, Path) else file.seek(0, os.SEEK_END)
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            check_unpacked(size, packed_size, len(members), place, advice)
            for member in members:
                _check_declared_size(archive, member)
    except ZIP_ERRORS as error:
        raise DataError(f"it is damaged, cut short or protected by a password ({error}).", place) from error


def _check_declared_size(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    # zipfile stops at the declared size. Declaring one byte more shows whether the data goes on.
    longer = copy.copy(member)
    longer.file_size += 1
    size = 0
    with archive.open(longer) as stream:
        while chunk := stream.read(1 << 20):
            size += len(chunk)
    if size > member.file_size:
        raise zipfile.BadZipFile(f"{member.filename!r} is larger than it declares")


def read_zlib(handle: BinaryIO, place: Place, advice: str) -> bytes:
    """The packed bytes of a zlib stream, which is refused if it would unpack past the limit."""
    unpacker = zlib.decompressobj()
    packed = bytearray()
    size = 0
    try:
        # A chunk unpacks to at most about a thousand times its size.
        while not unpacker.eof and (chunk := handle.read(1 << 14)):
            packed += chunk
            size += len(unpacker.decompress(chunk))
            check_unpacked(max(size, len(packed)), len(packed), 1, place, advice)
    except zlib.error as error:
        raise DataError(f"it is damaged, or is not in this format ({error}).", place) from error
    if not unpacker.eof:
        raise DataError("it is cut short. Copy or save it again.", place)
    if unpacker.unused_data.strip() or handle.read(1).strip():
        raise DataError("more data follows its end. Files of this format cannot be joined with cat.", place)
    return bytes(packed)
