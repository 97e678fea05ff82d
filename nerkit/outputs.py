"""The one rule for what a user asks nerkit to write: what has content is not replaced without ``--force``.

Call `check_output` before any long work, and write inside `creating`. Files that nerkit keeps for itself,
such as a run's checkpoint, are written with `nerkit.atomic.replacing` instead.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from nerkit.atomic import drafts_in, remove_drafts, replacing, writing
from nerkit.errors import NerkitError


def check_output(
    output: Path, force: bool = False, *, folder: bool = False, inputs: Iterable[Path] = ()
) -> None:
    """Refuse an output that may not be written. An empty file or folder has no content, and may be.

    Args:
        output: The path that the user gave.
        force: Whether the user asked to replace what is there.
        folder: Whether a folder will be written, and not a file.
        inputs: The files and folders that the work reads. Not even ``force`` replaces one.
    """
    if not output.exists() or (is_stream(output) and not folder):
        return
    if folder and not output.is_dir():
        raise NerkitError(f"{output} is a file, and a folder is to be written. Give another path.")
    if output.is_dir() and not folder:
        raise NerkitError(f"{output} is a folder, and one file is to be written. Name the file.")
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises for a user who has none)
    if _would_go_with(Path.cwd(), output) or _would_go_with(home, output):
        raise NerkitError(f"{output} holds the current folder or the home folder. Give a new folder.")
    if any(_would_go_with(path, output) for path in inputs):
        raise NerkitError(f"{output} is an input or holds one, which would be lost. Give another path.")
    if not force and _has_content(output):
        whole = " and all that is in it" if folder else ""
        raise NerkitError(f"{output} already exists. Give another path, or add --force to replace it{whole}.")


@contextmanager
def creating(output: Path, force: bool = False, *, folder: bool = False) -> Iterator[Path]:
    """Yield a path at which to make the output, which then takes its place, whole or not at all."""
    check_output(output, force, folder=folder)
    with sole_writer(output), replacing(output) as draft:
        yield draft
        # Something may have been put there while the block ran.
        check_output(output, force, folder=folder)


@contextmanager
def sole_writer(output: Path) -> Iterator[None]:
    """Keep other jobs from writing ``output`` during the block. It may be entered again inside itself."""
    place = output.resolve()
    lock = FileLock(_lock_file(place), is_singleton=True)
    is_outermost = not lock.is_locked
    try:
        with writing(output):
            place.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
    except Timeout:
        raise NerkitError(f"Another job is writing {output}. Wait for it, or name another output.") from None
    try:
        if is_outermost:
            _remove_abandoned_drafts(place)
        yield
    finally:
        lock.release()
        if is_outermost:
            _lock_file(place).unlink(missing_ok=True)


def file_or_in_folder(given: str | os.PathLike[str], name: str) -> Path:
    """``given``, or ``name`` in it if it is a folder. One that does not exist yet is known by its slash."""
    path = Path(given).expanduser()
    return path / name if os.fspath(given).endswith(("/", "\\")) or path.is_dir() else path


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which is written or read as it goes and holds nothing to lose."""
    # These stand for a file that the shell has opened, perhaps to append to it.
    if path.as_posix().startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/")):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def _has_content(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.stat().st_size > 0


def _would_go_with(path: Path, output: Path) -> bool:
    return path.exists() and (path.samefile(output) or path.resolve().is_relative_to(output.resolve()))


def _lock_file(output: Path) -> Path:
    return output.with_name(f".{output.name}.lock")


def _remove_abandoned_drafts(output: Path) -> None:
    """Delete what killed jobs left of this output, and of the others in its folder."""
    for name in set(drafts_in(output.parent).values()):
        lock_file = _lock_file(output.with_name(name))
        if name == output.name:
            remove_drafts(output.parent, name)
        elif lock_file.exists():
            # The lock is refused if that job still runs.
            with suppress(OSError), FileLock(lock_file).acquire(blocking=False):
                remove_drafts(output.parent, name)
                lock_file.unlink()
