"""Log lines on standard error."""

import logging
import sys

from nerkit.printable import printable_lines


class StandardError(logging.Handler):
    """Looks the stream up for each line, so that lines land above a progress bar that has redirected it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(printable_lines(self.format(record)), file=sys.stderr, flush=True)


def log_to_standard_error() -> None:
    """Set up the logging of a process that is nerkit's own: a command, or one of its workers."""
    logging.basicConfig(format="%(message)s", handlers=[StandardError()])
