"""Progress through a list of documents, on standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")

_WORTH_A_BAR = 200


def tracked(items: Sequence[T], description: str) -> Iterable[T]:
    console = Console(stderr=True)
    if len(items) < _WORTH_A_BAR or not console.is_terminal:
        return items
    return track(items, description, console=console, transient=True)
