"""Where in a file something is wrong, and what becomes of it: an error, a warning or a skipped record."""

import logging
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, TypeVar

from overrides import override

from nerkit.advice import Spelling, as_flags
from nerkit.errors import NerkitError
from nerkit.printable import printable

logger = logging.getLogger(__name__)

T = TypeVar("T")
BROKEN = "broken record"
NAME_THE_ENCODING = (
    "Name its encoding, as with --option encoding=cp1252 for Western Windows, or gbk for Chinese."
)
_LOGGED_OF_A_KIND = 5
_MOST_CHOICES = 6
_MOST_LISTED = 20


def excerpt(value: object) -> str:
    """A value from a user's file, short enough for a message."""
    shown = repr(value)
    return shown if len(shown) <= 70 else f"{shown[:67]}..."


def option_for(option: str, *values: str) -> str:
    """Advice that can be pasted: the flag that gives a reader's option a value, or a choice of such flags."""
    assignments = [f"{option}={value[:200]}" for value in values[:_MOST_CHOICES]]
    return " or ".join(f"--option {shlex.quote(assignment)}" for assignment in assignments)


class DataError(NerkitError):
    """Data that cannot be read or written. Each of the ``details`` gets a line below the message."""

    def __init__(self, message: str, place: "Place | None" = None, details: Sequence[str] = ()) -> None:
        super().__init__("\n".join(map(printable, [f"{place}: {message}" if place else message, *details])))
        self.message = message
        self.details = list(details)
        self.place = place

    @override
    def respell(self, spelling: Callable[[str], str]) -> None:
        super().respell(spelling)
        self.message = spelling(self.message)
        self.details = list(map(spelling, self.details))


@dataclass(frozen=True, slots=True)
class Place:
    """A file, and perhaps a line in it. ``unit`` is what to call that, such as "row".

    ``with place:`` marks the work on one record. A ValueError or DataError inside it stops the reading
    with this place in the message or, when the user asked to skip broken records, is listed instead.
    """

    file: str
    line: int | None = None
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.line}" if self.line else self.file

    def warn(self, kind: str, message: str) -> None:
        """Report something that was repaired or looks wrong. Problems are counted by ``kind``."""
        (_current.get() or Problems()).add(Problem(self, kind, message))

    def refuse(self, message: str) -> None:
        """Report a broken record. That stops the reading, unless the user asked to skip such records."""
        with self:
            raise ValueError(message)

    def __enter__(self) -> "Place":
        if problems := _current.get():
            problems.latest = self
        return self

    def __exit__(self, _: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if not isinstance(error, ValueError | DataError):
            return False
        located = error if isinstance(error, DataError) else DataError(f"{str(error).rstrip('.')}.")
        place = located.place or self
        problems = _current.get()
        if problems is None or not problems.skip_broken:
            raise DataError(located.message, place, located.details) from error
        problems.add(Problem(place, BROKEN, f"skipped: {located.message}"))
        return True


@dataclass(frozen=True)
class Problem:
    place: Place
    kind: str
    message: str

    def __str__(self) -> str:
        return printable(f"{self.place}: {self.message}")


@dataclass
class Problems:
    """What one reading ran into. With ``keep``, problems are held in ``kept`` instead of being logged.

    ``latest`` is the place of the record that was last worked on, and ``opened`` the text file that was last
    opened, with the stream of its bytes. ``file`` names the last file of any kind that was opened to be read.
    ``spelling`` rewrites a problem's advice.
    """

    skip_broken: bool = False
    keep: bool = False
    kept: list[Problem] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    latest: Place | None = None
    opened: tuple[Path, BinaryIO] | None = None
    file: str | None = None
    spelling: Spelling = as_flags

    def add(self, problem: Problem) -> None:
        problem = replace(problem, message=self.spelling(problem.message))
        self.counts[problem.kind] += 1
        if self.keep:
            self.kept.append(problem)
        elif problem.kind == BROKEN or self.counts[problem.kind] <= _LOGGED_OF_A_KIND:
            logger.warning("%s", problem)

    def watch(self, items: Iterator[T]) -> Iterator[T]:
        """Pass ``items`` on, receiving the problems met while each is made."""
        # The reader runs in a context of its own: the caller may be reading something else in between.
        context = copy_context()
        context.run(_current.set, self)
        next_item = partial(context.run, next, items)
        return iter(next_item, object())  # No item equals this, so it ends when the reader does.

    def summary(self) -> str:
        return ", ".join(f"{kind} ({count:,})" for kind, count in self.counts.most_common())


def refuse_all(faults: Sequence[tuple[Place, str]], file: Place, advice: str) -> None:
    """Report several broken records in one error, so that all can be mended at once, or else skip each."""
    problems = _current.get()
    if problems and problems.skip_broken:
        for place, message in faults:
            place.refuse(message)
    elif faults:
        lines = [f"  {message}" for _, message in faults[:_MOST_LISTED]]
        if rest := len(faults) - len(lines):
            lines.append(f"  ... and {rest:,} more. 'nerkit data check' lists them all.")
        raise DataError(f"{len(faults):,} row(s) cannot be read.", file, [*lines, advice])


def note_opened(path: Path, stream: BinaryIO) -> None:
    """Let whoever watches the reading see how far into the file it has come."""
    if problems := _current.get():
        problems.opened = (path, stream)


def note_file(name: str) -> None:
    """Let whoever watches the reading see which file the next documents come from."""
    if problems := _current.get():
        problems.file = name


_current: ContextVar[Problems | None] = ContextVar("problems", default=None)
