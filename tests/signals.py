"""For the tests that send a signal."""

import signal

import pytest


def skip_if_ignored(name):
    """nerkit leaves an ignored signal ignored, and a child process inherits that."""
    if signal.getsignal(signal.Signals[name]) == signal.SIG_IGN:
        pytest.skip(f"{name} is ignored here, as under nohup")
