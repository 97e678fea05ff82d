"""Running the ``nerkit`` command inside the test's own process."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from nerkit.commands.main import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    argv = ["nerkit", *map(str, arguments)]
    with mock.patch.object(sys, "argv", argv), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
            status = 0
        except SystemExit as stop:
            status = stop.code or 0
    return Result(status, out.getvalue(), err.getvalue())


def output_of(*arguments):
    result = run(*arguments)
    assert result.status == 0, result.err
    return result.out


def refusal_of(*arguments):
    """The message for a user's mistake."""
    result = run(*arguments)
    assert (result.status, result.out) == (2, ""), result.err
    return result.err
