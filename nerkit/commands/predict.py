"""``nerkit predict``"""

import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from nerkit.commands.options import (
    Device,
    Format,
    IncludePackage,
    Model,
    Precision,
    SkipBroken,
    Threshold,
    include,
)
from nerkit.errors import NerkitError


def predict(
    model: Model,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[INPUT]...", help="Files, folders or globs. Default, or -: standard input."),
    ] = None,
    texts: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="A text to tag. Repeatable.")
    ] = None,
    format: Format = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", metavar="PATH", help="Where to write. Default: standard output."),
    ] = None,
    output_format: Annotated[
        str | None,
        typer.Option(
            "--output-format",
            metavar="NAME",
            help="The writer. Default: by the output's suffix, a drawing on a terminal, and else jsonl.",
        ),
    ] = None,
    threshold: Threshold = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the proposals and trees behind the entities.")
    ] = False,
    drop: Annotated[
        bool, typer.Option("--drop", help="Leave out the entities that the output format cannot hold.")
    ] = False,
    skip_broken: SkipBroken = False,
    device: Device = None,
    precision: Precision = None,
    include_package: IncludePackage = None,
) -> None:
    """Find the entities in texts."""
    from rich.console import Console

    from nerkit.data.document import Document
    from nerkit.data.readers.opening import read_with, reader_for
    from nerkit.data.writers.opening import write_documents, writer_for
    from nerkit.models.locating import find_model
    from nerkit.reporting.explanation import print_explanation
    from nerkit.reporting.progress import counted
    from nerkit.reporting.terminal import print_document

    include(include_package)
    if not inputs and not texts and sys.stdin.isatty():
        raise NerkitError('There is nothing to tag. Give files, or --text "...", or pipe text in.')
    sources = inputs or ([] if texts else ["-"])
    if output and output.exists() and any(Path(s).exists() and output.samefile(s) for s in sources):
        raise NerkitError(
            f"--output {output} is also an input, whose annotations would be lost. Name another file."
        )
    reader, folder = reader_for(format), find_model(model)
    writer_for(output, output_format)

    from nerkit.inference.predictor import load

    read = (document for source in sources for document in read_with(reader, source, skip_broken=skip_broken))
    predictor = load(folder, device=device, threshold=threshold, precision=precision)
    found = predictor.pipe(chain(map(Document, texts or ()), read), trace=explain)
    if output is None and output_format is None and sys.stdout.isatty():
        console = Console()
        for document in found:
            (print_explanation if explain else print_document)(document, console)
    else:
        on_screen = output is None and sys.stdout.isatty()
        write_documents(
            found if on_screen else counted(found, "Predicting"), output, output_format, drop=drop
        )
