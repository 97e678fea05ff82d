"""``nerkit predict``"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nerkit.commands.options import (
    Compile,
    Device,
    Drop,
    Force,
    Format,
    GivenEntities,
    IncludePackage,
    Labels,
    Model,
    Precision,
    ReaderOptions,
    Renames,
    SelectorOption,
    SkipBroken,
    TableRows,
    Threshold,
    include,
    reading_of,
    selector_of,
)
from nerkit.errors import NerkitError

if TYPE_CHECKING:
    from nerkit.prediction.jobs.job import Job

# A job that prints its answers says how many there were only from this many documents on.
_LONG_JOB = 200


def predict(
    model: Model,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT", help="Files, folders or globs. Default, or -: standard input."),
    ] = None,
    texts: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="A text to tag. Repeatable.")
    ] = None,
    format: Format = None,
    option: ReaderOptions = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", metavar="PATH", help="Where to write. Default: standard output."),
    ] = None,
    force: Force = False,
    output_format: Annotated[
        str | None,
        typer.Option(
            "--output-format",
            metavar="NAME",
            help="The writer. Default: by the output's suffix, a drawing on a terminal, and else jsonl.",
        ),
    ] = None,
    rows: TableRows = None,
    threshold: Threshold = None,
    selector: SelectorOption = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the proposals and trees behind the entities.")
    ] = False,
    given_entities: GivenEntities = False,
    drop: Drop = False,
    device: Device = None,
    precision: Precision = None,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Run on Ray (local, auto or HOST:PORT), and write a folder of parts."
        ),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            "--workers",
            metavar="N",
            help="Tag in so many processes, each with a copy of the model. "
            "Default: 1, or with --ray one for each CPU or GPU.",
        ),
    ] = None,
    include_package: IncludePackage = None,
    compile: Compile = False,
) -> None:
    """Find the entities in texts."""
    from nerkit.data.document import Document
    from nerkit.prediction.jobs.job import Job

    include(include_package)
    if not inputs and not texts and ray is None and sys.stdin.isatty():
        raise NerkitError('There is nothing to tag. Give files, or --text "...", or pipe text in.')
    job = Job(
        model=model,
        sources=inputs or ([] if texts else ["-"]),
        documents=[Document(text) for text in texts or ()],
        reading=reading_of(format, option, labels, rename, skip_broken),
        output=output,
        output_format=output_format,
        rows=rows,
        drop=drop,
        force=force,
        threshold=threshold,
        selector=selector_of(selector),
        trace=explain,
        given_entities=given_entities,
        device=device,
        precision=precision,
        compile=compile,
        workers=workers,
        packages=include_package or (),
    )
    if ray is not None:
        from nerkit.deployment.cluster.job import run_on_ray

        tally = run_on_ray(job, ray)
    elif output is None and output_format is None and rows is None and sys.stdout.isatty():
        return _draw(job)
    else:
        tally = job.write()
    if output is not None:
        typer.echo(f"Wrote {tally} to {output}.", err=True)
    elif tally.documents >= _LONG_JOB:
        typer.echo(f"Wrote {tally}.", err=True)


def _draw(job: "Job") -> None:
    from rich.console import Console

    from nerkit.reporting.explanation import print_explanation
    from nerkit.reporting.terminal import print_document

    console = Console()
    for document in job.answers():
        (print_explanation if job.trace else print_document)(document, console)
