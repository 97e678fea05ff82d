"""The ``nerkit`` command: its subcommands, and how mistakes reach the user."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import typer

from nerkit.atomic import WriteError, is_out_of_room
from nerkit.commands import (
    annotating,
    building,
    calibrating,
    configuring,
    data,
    predicting,
    scoring,
    training,
)
from nerkit.errors import NerkitError
from nerkit.printable import printable_lines
from nerkit.scratch import remove_abandoned_scratch
from nerkit.stderr import log_to_standard_error

_LEFT_OUT_OF_STANDALONE = (
    *("torch", "transformers", "accelerate", "sklearn", "pyarrow", "_jsonnet", "pooch", "requests"),
)

app = typer.Typer(
    help="Train and run models for named entities that nest, overlap, run long or are discontinuous. "
    "Add --debug to any command to see the traceback of an error.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(training.train, predicting.predict, scoring.evaluate, calibrating.calibrate),
    *(building.build, building.ensemble, building.terms, annotating.suggest, building.export, training.sweep),
    *(scoring.score, scoring.report, configuring.validate, configuring.components, configuring.configs),
    *(annotating.audit, predicting.serve),
):
    app.command()(command)

data_app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
for command in (data.check, data.convert, data.split, data.download, annotating.mark, annotating.match):
    data_app.command()(command)
app.add_typer(data_app, name="data", help="Check, convert, split and download data.")


def main() -> None:
    """Run the command line. A user's mistake prints one message, and exits with status 2."""
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    debug = "--debug" in sys.argv[1:]
    log_to_standard_error()
    # A read-only container may have no temporary folder at all.
    with suppress(FileNotFoundError):
        remove_abandoned_scratch()
    try:
        with _exiting_on_signals():
            app(arguments, prog_name="nerkit")
    except BrokenPipeError:
        _give_up_on_standard_output()
        sys.exit(1)
    except ModuleNotFoundError as error:
        if debug or error.name not in _LEFT_OUT_OF_STANDALONE:
            raise
        print(
            f"error: This needs {error.name}, which the standalone install leaves out. In nerkit's folder, "
            "run: pip install .",
            file=sys.stderr,
        )
        sys.exit(2)
    except (NerkitError, OSError) as error:
        if debug:
            raise
        print(printable_lines(f"error: {_message(error)}"), file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _give_up_on_standard_output()
        sys.exit(2)


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Leave through Python's own exit when asked to stop, so that drafts and copies of text are removed."""
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    # A signal that is ignored, as SIGHUP is under nohup, stays so.
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _message(error: NerkitError | OSError) -> str:
    """The system's errors are put without their number."""
    if isinstance(error, NerkitError) or error.errno is None:
        return str(error)
    if is_out_of_room(error):
        # A write to a path of the user's has become a WriteError by now.
        return str(WriteError(error.filename or "standard output or a temporary file", error.errno))
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."


def _give_up_on_standard_output() -> None:
    """Otherwise Python would try to flush it again as it exits, and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
