"""Putting off Ctrl-C, SIGTERM and SIGHUP until a checkpoint can be written."""

import os
import select
import signal
import threading
from pathlib import Path
from types import FrameType
from typing import Any, Self

_HANG_UP = getattr(signal, "SIGHUP", None)  # Windows has none.
_STANDARD_ERROR = 2


class Interrupts:
    """While entered, a signal is only noted in ``received``. A second Ctrl-C acts as usual.

    The other signals often come twice, as when ``timeout`` signals a process and then its group. With
    ``launched``, so does Ctrl-C: a launcher passes on the one that the terminal has already sent.
    """

    def __init__(self, launched: bool) -> None:
        self.received = 0
        self._launched = launched
        self._before: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._before = {number: signal.signal(number, self._note) for number in stopping_signals()}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler or signal.SIG_DFL)

    def _note(self, number: int, frame: FrameType | None) -> None:
        self.received = number
        if number == signal.SIGINT and not self._launched:
            signal.signal(number, self._before[number] or signal.SIG_DFL)
        elif number == _HANG_UP:
            _stop_writing_to_a_closed_terminal()


def stopping_signals() -> list[int]:
    """The signals that ask a run to stop. Under ``nohup``, SIGHUP is ignored and so is not one of them."""
    numbers: list[int] = [signal.SIGINT, signal.SIGTERM]
    if _HANG_UP and signal.getsignal(_HANG_UP) != signal.SIG_IGN:
        numbers.append(_HANG_UP)
    return numbers


def leave(number: int) -> BaseException:
    """The exception that ends the program as the signal would have."""
    return KeyboardInterrupt() if number == signal.SIGINT else SystemExit(128 + number)


def _stop_writing_to_a_closed_terminal() -> None:
    """The next line of progress would raise an error, and end the run before its checkpoint."""
    poll = select.poll()
    poll.register(_STANDARD_ERROR, select.POLLHUP | select.POLLERR)
    if poll.poll(0):
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), _STANDARD_ERROR)
