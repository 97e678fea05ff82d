"""Writes that either finish or leave what was there before, and say what to do when they fail."""

import errno
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nerkit.errors import NerkitError

_NO_ROOM = {
    errno.ENOSPC: "Free some space",
    errno.EDQUOT: "Free some of your quota",
    errno.EFBIG: "Raise the limit on a file's size or use another disk",
}
# Reading raises these too, so they count only if they name what is being written.
_NO_ACCESS = {
    errno.EACCES: "Make its folder writable or choose another path",
    errno.EPERM: "Make its folder writable or choose another path",
    errno.EROFS: "Choose a path on a disk that can be written",
    errno.ENOTDIR: "Choose a path that does not lead through a file",
    errno.EEXIST: "Choose a path that does not lead through a file",
    errno.EISDIR: "Name a file instead of a folder",
}
# Safetensors and tokenizers are written in Rust, and give the number only in their message.
_RUST_ERRNO = re.compile(r"\(os error (\d+)\)")
_DRAFT = re.compile(r"\.(.+)\.[0-9a-f]{8}\.partial")


class WriteError(NerkitError, OSError):
    """A disk that is full, or a path that cannot be written.

    Args:
        path: What could not be written, by the name that the user knows.
        number: The system's number for the cause.
        resume: What to do once that is mended, as the end of a sentence.
    """

    def __init__(self, path: Path | str, number: int, resume: str | None = None) -> None:
        super().__init__(path, number, resume)
        self.path = path
        self.errno: int = number
        self.resume = resume

    def __str__(self) -> str:
        fix = (_NO_ROOM | _NO_ACCESS)[self.errno]
        # EEXIST comes from making a folder where a file is, and the system's "File exists" misleads.
        cause = os.strerror(errno.ENOTDIR if self.errno == errno.EEXIST else self.errno)
        return f"Could not write {self.path}: {cause}. {fix}, then {self.resume or 'run the command again'}."


def is_out_of_room(error: OSError) -> bool:
    return error.errno in _NO_ROOM


@contextmanager
def writing(target: Path, resume: str | None = None) -> Iterator[None]:
    """Turn a failure to write ``target`` into a `WriteError` that names it, and not a hidden working file.

    Args:
        target: The file or folder that the block writes.
        resume: What to do once the cause is mended. It replaces the advice of a block inside this one.
    """
    try:
        yield
    except WriteError as error:
        path = target if _is_working_file(Path(error.path), target) else error.path
        raise WriteError(path, error.errno, resume or error.resume) from error.__cause__
    except NerkitError:
        raise
    except Exception as error:
        number = _cause_number(error, target)
        if number is None:
            raise
        raise WriteError(target, number, resume) from error


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or a folder, then move it into the place of ``target``.

    What is replaced passes its permissions on. Until then the draft is in a hidden folder beside ``target``
    that only its owner can read, since it may hold what those permissions protect.
    """
    with writing(target):
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        workspace = target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")
        try:
            workspace.mkdir(mode=0o700)
            draft = workspace / target.name
            yield draft
            _sync(draft)
            _move(draft, target)
        finally:
            delete(workspace)


def drafts_in(folder: Path) -> dict[Path, str]:
    """The drafts that are in a folder, each with the name of what it was to become."""
    return {path: found[1] for path in folder.glob(".*.partial") if (found := _DRAFT.fullmatch(path.name))}


def remove_drafts(folder: Path, target: str | None = None) -> None:
    """Delete what killed writers left of ``target``, or of anything in the folder. None may be running."""
    for draft, name in drafts_in(folder).items():
        if target in (None, name):
            delete(draft)


def delete(path: Path) -> None:
    """Delete a file, a link or a whole folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(target: Path, value: Any) -> None:
    with replacing(target) as draft:
        draft.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def _cause_number(error: Exception, target: Path) -> int | None:
    """The system's number for why ``target`` could not be written, or None if ``error`` is something else."""
    # A library may raise an error of its own while it handles the system's.
    cause = error if isinstance(error, OSError) else error.__context__
    if not isinstance(cause, OSError) or cause.errno is None:
        found = _RUST_ERRNO.search(str(error))
        return int(found[1]) if found and int(found[1]) in _NO_ROOM else None
    if cause.errno in _NO_ROOM:
        return cause.errno
    if cause.errno in _NO_ACCESS and isinstance(cause.filename, str | Path):
        named = Path(cause.filename)
        is_on_the_way = target.resolve().is_relative_to(named.resolve())
        is_inside = named.resolve().is_relative_to(target.resolve())
        if is_on_the_way or is_inside or _is_working_file(named, target):
            return cause.errno
    return None


def _is_working_file(path: Path, target: Path) -> bool:
    """Whether ``path`` is a hidden draft, lock or journal of ``target``, beside it or in it, or is in one."""
    path, target = path.resolve(), target.resolve()
    if path == target or not path.is_relative_to(target.parent):
        return False
    first, *rest = path.relative_to(target.parent).parts or ("",)
    is_hidden_inside = first == target.name and any(part.startswith(".") for part in rest)
    return is_hidden_inside or first.startswith(f".{target.name}.")


def _move(draft: Path, target: Path) -> None:
    if target.exists() and target.is_dir() == draft.is_dir():
        # The permissions mean something else under another group. Windows has no groups.
        with suppress(PermissionError, AttributeError):
            os.chown(draft, -1, target.stat().st_gid)
        shutil.copymode(target, draft)
    if not (draft.is_dir() and target.is_dir()):
        draft.replace(target)
        return
    # A folder cannot be renamed over another that holds files.
    previous = draft.with_name(f"{draft.name}.previous")
    try:
        target.rename(previous)
        draft.rename(target)
    finally:
        if previous.exists() and not target.exists():
            previous.rename(target)


def _sync(path: Path) -> None:
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            with file.open("r+b") as handle:
                os.fsync(handle.fileno())
