"""Temporary folders for copies of users' text, which do not outlive the process that made them.

A process keeps all of its scratch folders in one folder, and holds a lock beside that. The system frees the
lock when the process dies, so a later run can tell what a killed one left behind, and removes it.
"""

import itertools
import os
import secrets
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "nerkit-scratch-"

_numbers = itertools.count()
# By process and temporary folder. One lock serves them all, since a glob may open thousands of archives.
_roots: "weakref.WeakValueDictionary[tuple[int, str], _Root]" = weakref.WeakValueDictionary()


class ScratchFolder:
    """A private, empty folder at ``path``. It goes on `remove`, or when this object is no longer used.

    The paths of a process's folders sort in the order in which they were made.
    """

    def __init__(self) -> None:
        key = (os.getpid(), tempfile.gettempdir())
        root = _roots.get(key) or _roots.setdefault(key, _Root())
        self.path = root.path / f"{next(_numbers):06}"
        self.path.mkdir()
        self.remove = weakref.finalize(self, root.remove_folder, self.path)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A `ScratchFolder` for the length of the block."""
    folder = ScratchFolder()
    try:
        yield folder.path
    finally:
        folder.remove()


def remove_abandoned_scratch() -> None:
    """Delete the scratch folders of processes that were killed."""
    for lock_file in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*.lock"):
        # The lock is refused if its process still runs, or if it is another user's.
        with suppress(OSError), FileLock(lock_file).acquire(blocking=False):
            shutil.rmtree(lock_file.with_suffix(""), ignore_errors=True)
            lock_file.unlink()


class _Root:
    """The folder of one process's scratch folders. It goes with the last of them."""

    def __init__(self) -> None:
        remove_abandoned_scratch()
        self._owner = os.getpid()
        self.path = Path(tempfile.gettempdir(), _PREFIX + secrets.token_hex(8))
        # The garbage collector may release it on another thread.
        lock = FileLock(self.path.with_suffix(".lock"), thread_local=False)
        # The lock comes first, so that no other run can see the folder without it.
        lock.acquire()
        weakref.finalize(self, _remove_root, self.path, lock, self._owner)
        self.path.mkdir(mode=0o700)

    def remove_folder(self, folder: Path) -> None:
        # A forked worker has a copy of this object, while its parent may still be reading the files.
        if os.getpid() == self._owner:
            shutil.rmtree(folder, ignore_errors=True)


def _remove_root(path: Path, lock: FileLock, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
