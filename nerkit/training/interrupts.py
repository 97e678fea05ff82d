"""Putting off Ctrl-C and SIGTERM until a checkpoint can be written."""

import signal
import threading
from types import FrameType
from typing import Any, Self

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupts:
    """While entered, the first signal is only noted in ``received``. A second acts as usual.

    With ``launched``, all are noted: a launcher passes on the Ctrl-C that the terminal has already sent.
    """

    def __init__(self, launched: bool) -> None:
        self.received, self._launched = 0, launched
        self._before: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._before = {number: signal.signal(number, self._note) for number in _SIGNALS}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler or signal.SIG_DFL)

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.received = number
        if not self._launched:
            self.__exit__()


def leave(number: int) -> BaseException:
    """What the signal would have ended the program with."""
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)
