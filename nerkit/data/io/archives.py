"""Unpacking zip and tar archives, so that every reader can read them as it reads folders."""

import shutil
import stat
import tarfile
import tempfile
import weakref
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO, Self

from overrides import override

from nerkit.data.io.limits import ZIP_ERRORS, check_unpacked
from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.scratch import ScratchFolder

# Known by name, because workbooks and other documents are zip files too.
_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_UNPACK_IT = "Unpack it yourself, and give the folder."
_LONGEST_HEADER = 10_000_000
_UTF8_NAME_FLAG = 0x800
_ENCRYPTED_FLAG = 0x1

_alive: "weakref.WeakSet[UnpackedArchive]" = weakref.WeakSet()


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) and path.is_file()


def archive_stem(path: Path) -> str:
    """The archive's name without ``.zip``, ``.tar.gz`` or the like."""
    suffix = next(suffix for suffix in _SUFFIXES if path.name.lower().endswith(suffix))
    return path.name[: -len(suffix)]


def is_litter(name: str) -> bool:
    """Whether a file or folder is hidden, or is one that macOS adds to an archive."""
    return name.startswith((".", "__MACOSX"))


def archive_holding(path: Path) -> "UnpackedArchive | None":
    """The archive from which ``path`` was unpacked, if it was."""
    return next((archive for archive in _alive if path.is_relative_to(archive.folder)), None)


class UnpackedArchive:
    """The files of an archive, in a private ``folder`` that is removed when this object is no longer used.

    Only plain files are made, with no links and no permissions from the archive, so nothing in the
    folder can lead out of it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._place = Place(str(path))
        self._packed_size = path.stat().st_size
        self._size = 0
        self._member_count = 0
        self._scratch = ScratchFolder()
        self.folder = self._scratch.path
        try:
            self._unpack()
        except BaseException:
            self._scratch.remove()
            raise
        _alive.add(self)

    @property
    def top(self) -> Path:
        """The folder that was packed: the one that holds everything else, or else `folder` itself."""
        entries = list(self.folder.iterdir())
        return entries[0] if len(entries) == 1 and entries[0].is_dir() else self.folder

    def name_of(self, path: Path) -> str:
        """What to call an unpacked file in messages: the archive's path, continued by the member's."""
        return str(self.path / path.relative_to(self.folder))

    def _unpack(self) -> None:
        try:
            if self.path.suffix.lower() == ".zip":
                self._unpack_zip()
            else:
                self._unpack_tar()
        except (*ZIP_ERRORS, tarfile.TarError, OSError, ValueError) as error:
            # Decompressors raise OSError too, but without a number.
            if isinstance(error, OSError) and error.errno:
                message = (
                    f"it could not be unpacked in {tempfile.gettempdir()}: {error.strerror}. {_UNPACK_IT}"
                )
            else:
                cause = str(error).partition("\n")[0].rstrip(":")
                message = f"the archive is damaged or cut short, or is not what its suffix says ({cause})."
            raise DataError(message, self._place) from error

    def _unpack_zip(self) -> None:
        with zipfile.ZipFile(self.path) as archive:
            members = archive.infolist()
            # zipfile never gives more than a member's declared size, so these totals can be trusted.
            self._count(sum(member.file_size for member in members), len(members))
            for member in members:
                name = _zip_name(member)
                target = self._target(name)
                if target is None or name.endswith(("/", "\\")):
                    continue
                if member.flag_bits & _ENCRYPTED_FLAG:
                    raise DataError(f"it is protected by a password. {_UNPACK_IT}", self._place)
                if stat.S_ISLNK(member.external_attr >> 16):
                    self._leave_out(target)
                else:
                    _save(archive.open(member), target)

    def _unpack_tar(self) -> None:
        with self.path.open("rb") as packed, tarfile.open(fileobj=packed, tarinfo=_BoundedTarInfo) as archive:
            for member in archive:
                # The members are not listed up front, so the part read so far is held to the limits too.
                check_unpacked(self._size, packed.tell(), self._member_count, self._place, _UNPACK_IT)
                self._count(member.size, 1)
                target = self._target(member.name)
                if target is None or member.isdir():
                    continue
                # tar stores the second name of one file as a hard link to the first.
                original = self._target(member.linkname) if member.islnk() else None
                if member.isfile() and (content := archive.extractfile(member)):
                    _save(content, target)
                elif original and original != target and original.is_file():
                    self._count(original.stat().st_size, 0)
                    _save(original.open("rb"), target)
                elif original != target:
                    self._leave_out(target)
            # tarfile takes a header that is damaged or missing for the end, which is marked by zeros.
            stream = archive.fileobj
            stream.seek(archive.offset)
            if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("its end is missing")
            # A compressed stream's checksum is checked only at its end.
            while padding := stream.read(1 << 20):
                self._count(len(padding), 0)

    def _count(self, size: int, members: int) -> None:
        self._size += size
        self._member_count += members
        check_unpacked(self._size, self._packed_size, self._member_count, self._place, _UNPACK_IT)

    def _target(self, name: str) -> Path | None:
        """Where a member is unpacked, or None for litter. A leading slash is dropped, as tar does."""
        # Some Windows tools separate folders with backslashes.
        parts = PurePosixPath(name.replace("\\", "/").lstrip("/")).parts
        target = self.folder.joinpath(*parts)
        if ".." in parts or not target.is_relative_to(self.folder):
            message = f"its member {excerpt(name)} lies outside the archive. Pack the folder again."
            raise DataError(message, self._place)
        return None if not parts or any(map(is_litter, parts)) else target

    def _leave_out(self, target: Path) -> None:
        Place(self.name_of(target)).warn("file left out", "not read: it is a link or a device, not a file.")


class _BoundedTarInfo(tarfile.TarInfo):
    """tarfile reads a long name or an extended header into memory, whatever size it declares."""

    @classmethod
    @override
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        header = super().frombuf(buf, encoding, errors)
        if header.type not in tarfile.REGULAR_TYPES and header.size > _LONGEST_HEADER:
            raise tarfile.TarError("a header is too long")
        return header


def _zip_name(member: zipfile.ZipInfo) -> str:
    """macOS and some Unix tools write names in UTF-8 without the flag that says so."""
    if member.flag_bits & _UTF8_NAME_FLAG:
        return member.filename
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _save(content: IO[bytes], target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with content, target.open("wb") as copy:
        shutil.copyfileobj(content, copy)
