"""Progress through a list of documents, on standard error."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn, track

T = TypeVar("T")

_WORTH_A_BAR = 200


def tracked(items: Sequence[T], description: str) -> Iterable[T]:
    console = Console(stderr=True)
    if len(items) < _WORTH_A_BAR or not console.is_terminal:
        return items
    return track(items, description, console=console, transient=True)


def counted(
    items: Iterable[T], description: str, unit: str = "documents", total: int | None = None
) -> Iterator[T]:
    """For a stream, whose length may be unknown."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield from items
        return
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}: {task.completed:,} " + (f"of {total:,} {unit}" if total else unit)),
        TimeRemainingColumn() if total else TimeElapsedColumn(),
    )
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(description, total=total)
        for item in items:
            yield item
            progress.advance(task)
