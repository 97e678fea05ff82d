"""Where a run's messages go: to standard error, and to its folder once it has one."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import MemoryHandler
from pathlib import Path
from typing import Self

from nerkit.stderr import StandardError


class _LogFile(logging.FileHandler):
    """On a full disk it says so once, and leaves it to the run's next real write to stop the run."""

    _warned = False

    def handleError(self, record: logging.LogRecord) -> None:
        error = sys.exception()
        if not isinstance(error, OSError):
            super().handleError(record)
        elif not self._warned:
            self._warned = True
            print(f"The log {self.baseFilename} will lack some lines: {error.strerror}.", file=sys.stderr)

    def close(self) -> None:
        with suppress(OSError):
            super().close()


class RunLog:
    """Shows a run's messages even if logging is not set up. Unless ``main``, it shows only errors."""

    def __init__(self, main: bool) -> None:
        self._logger = logging.getLogger("nerkit")
        self._main = main
        self._held = MemoryHandler(sys.maxsize, flushLevel=logging.NOTSET)

    def __enter__(self) -> Self:
        self._level = self._logger.level
        self._handlers = [self._held] if self._logger.hasHandlers() else [self._held, StandardError()]
        self._logger.setLevel((self._level or logging.INFO) if self._main else logging.ERROR)
        for handler in self._handlers:
            self._logger.addHandler(handler)
        return self

    @contextmanager
    def writing_to(self, path: Path) -> Iterator[None]:
        """Write the run's messages to a file, beginning with those that came before this call."""
        file = _LogFile(path, encoding="utf-8", errors="backslashreplace")
        file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        self._held.setTarget(file)
        self._held.flush()
        try:
            yield
        finally:
            self._held.setTarget(None)
            file.close()

    def __exit__(self, *_: object) -> None:
        self._logger.setLevel(self._level)
        for handler in self._handlers:
            self._logger.removeHandler(handler)
