"""Progress through a list of documents, on standard error."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn, track

T = TypeVar("T")

_WORTH_A_BAR = 200


def tracked(items: Sequence[T], description: str) -> Iterable[T]:
    console = Console(stderr=True)
    if len(items) < _WORTH_A_BAR or not console.is_terminal:
        return items
    return track(items, description, console=console, transient=True)


def counted(items: Iterable[T], description: str) -> Iterator[T]:
    """For a stream of unknown length."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield from items
        return
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}: {task.completed:,} documents"),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(description, total=None)
        for item in items:
            yield item
            progress.advance(task)
