"""Lets whoever runs a prediction act between its batches, to stop it or to do more urgent work."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_action: ContextVar[Callable[[], None] | None] = ContextVar("between_batches", default=None)


@contextmanager
def between_batches(action: Callable[[], None]) -> Iterator[None]:
    """Call ``action`` at each `pause` of the predictions that this thread makes in the block.

    It may raise an error to stop the prediction. It may also use the same predictor for other texts.
    """
    token = _action.set(action)
    try:
        yield
    finally:
        _action.reset(token)


def pause() -> None:
    """A source calls this before each batch, on its caller's thread, where it can safely be called again."""
    action = _action.get()
    if action is not None:
        action()
