"""Progress through documents, on standard error."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from nerkit.data.document import Document
from nerkit.data.io.cells import STATUS
from nerkit.data.unanswered import UNANSWERED, dropped_from, unanswered_in

logger = logging.getLogger(__name__)

T = TypeVar("T")
Total = Callable[[], int | None]
"""Gives the best estimate so far of a stream's length, or None."""

_SECONDS_BETWEEN_LINES = 60


def counted(
    items: Iterable[T], description: str, unit: str = "documents", total: Total | int | None = None
) -> Iterator[T]:
    """Show how far a stream has come: on a terminal as it goes, and in a log with a line each minute.

    Args:
        items: The stream.
        description: What is being done, such as "Predicting".
        unit: What the items are.
        total: How many there will be, or a function that estimates it. With it, the time that is left is
            shown too. By default, the length of ``items`` if they have one.
    """
    if total is None and isinstance(items, Sized):
        total = len(items)
    console = Console(stderr=True)
    if console.is_terminal:
        return _on_terminal(items, description, unit, total, console)
    return _in_log(items, description, unit, total)


@dataclass
class Tally:
    """The documents and the entities that a job has given, and how many of those have each ``status``.

    For a language model, it also counts the documents that are not answered in full, and the dropped quotes.
    """

    documents: int = 0
    entities: int = 0
    accepted: int = 0
    to_review: int = 0
    unanswered_documents: int = 0
    dropped_quotes: int = 0

    def of(self, documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            self.documents += 1
            self.entities += len(document.entities or ())
            statuses = [entity.meta.get(STATUS) for entity in document.entities or ()]
            self.accepted += statuses.count("accept")
            self.to_review += statuses.count("review")
            self.unanswered_documents += bool(unanswered_in(document))
            self.dropped_quotes += dropped_from(document)
            yield document

    def shortfalls(self) -> list[str]:
        """A sentence for each way in which the answers are not whole."""
        sentences = []
        if self.dropped_quotes:
            sentences.append(
                f"{self.dropped_quotes:,} of the model's quotes were dropped, for having no place in the "
                "text or an unknown label."
            )
        if self.unanswered_documents:
            sentences.append(
                f"{self.unanswered_documents:,} of {self.documents:,} document(s) have no answer in full. "
                f"Each has the places and the causes in '{UNANSWERED}'."
            )
        return sentences

    def __str__(self) -> str:
        documents = "document" if self.documents == 1 else "documents"
        entities = "entity" if self.entities == 1 else "entities"
        statuses = f" ({self.accepted:,} accepted, {self.to_review:,} to review)"
        counts = f"{self.documents:,} {documents} with {self.entities:,} {entities}"
        return counts + statuses if self.accepted or self.to_review else counts


def _on_terminal(
    items: Iterable[T], description: str, unit: str, total: Total | int | None, console: Console
) -> Iterator[T]:
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}: {task.completed:,}{task.fields[of]} " + f"{unit} in"),
        TimeElapsedColumn(),
        TextColumn("{task.fields[left]}"),
    )
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(description, total=None, of="", left="")
        started = time.monotonic()
        for done, item in enumerate(items, 1):
            yield item
            of_total, time_left = _against_total(done, total, (time.monotonic() - started) / done)
            progress.update(task, completed=done, of=of_total, left=time_left)


def _in_log(items: Iterable[T], description: str, unit: str, total: Total | int | None) -> Iterator[T]:
    started = logged = previous = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - logged >= _SECONDS_BETWEEN_LINES:
            logged = now
            # A model answers many documents at once. A line is mostly due at the first of them, whose wait
            # paid for them all, so the pace is that of the items before it.
            seconds_each = (previous - started) / (done - 1) if done > 1 else None
            of_total, time_left = _against_total(done, total, seconds_each)
            logger.warning(f"{description}: {done:,}{of_total} {unit} {time_left}".strip())
        previous = now


def _against_total(done: int, total: Total | int | None, seconds_each: float | None) -> tuple[str, str]:
    """Such as " of 5,000" and "(about 0:12:30 left)". Each is empty while it is unknown."""
    count = total() if callable(total) else total
    if count is None:
        return "", ""
    of_total = f" of about {count:,}" if callable(total) else f" of {count:,}"
    if seconds_each is None:
        return of_total, ""
    seconds_left = round(seconds_each * max(0, count - done))
    return of_total, f"(about {timedelta(seconds=seconds_left)} left)"
