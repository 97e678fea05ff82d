"""The ``nerkit`` command: its subcommands, and how mistakes reach the user."""

import logging
import os
import sys

import typer

from nerkit.commands import (
    components,
    configs,
    data,
    evaluate,
    export,
    predict,
    report,
    score,
    serve,
    sweep,
    train,
    validate,
)
from nerkit.errors import NerkitError
from nerkit.reporting.stderr import StandardError

app = typer.Typer(
    help="Named entities that nest, overlap, run long or are discontinuous. "
    "Add --debug to any command to see the traceback of an error.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (train.train, predict.predict, evaluate.evaluate, export.export, sweep.sweep):
    app.command()(command)
for tool in (score.score, report.report, validate.validate, components.components, configs.configs):
    app.command()(tool)
app.command()(serve.serve)
app.add_typer(data.app, name="data")


def main() -> None:
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    debug = len(arguments) < len(sys.argv) - 1
    logging.basicConfig(format="%(message)s", handlers=[StandardError()])
    try:
        app(arguments, prog_name="nerkit")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (NerkitError, OSError) as error:
        if debug:
            raise
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
