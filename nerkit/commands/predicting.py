"""``nerkit predict`` and ``serve``."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.declaring import command
from nerkit.errors import NerkitError

if TYPE_CHECKING:
    from nerkit.prediction.jobs.job import Job
    from nerkit.reporting.progress import Tally

# A job that prints its answers says how many there were only from this many documents on.
_LONG_JOB = 200


@command(
    *("reading", "rows", "drop", "force", "threshold", "selector", "given_entities"),
    *("device", "precision", "compile", "packages"),
)
def predict(
    model: str,
    inputs: Sequence[str] = (),
    *,
    texts: Sequence[str] = (),
    output: Path | None = None,
    output_format: str | None = None,
    explain: bool = False,
    ray: str | None = None,
    workers: int | None = None,
    dry_run: bool = False,
    **shared: Any,
) -> None:
    """Find the entities in texts.

    If a language model leaves some text unanswered, all is still written, and the exit status is 1.

    Args:
        inputs (INPUT): Files, folders or globs. Default, or -: standard input.
        texts (TEXT): A text to tag.
        output (PATH): Where to write. Default: standard output.
        output_format (NAME): The writer. Default: by the output's suffix, a drawing on a terminal, and else
            jsonl.
        explain: Show the proposals and trees behind the entities.
        ray (ADDRESS): Run on Ray (local, auto or HOST:PORT), and write a folder of parts.
        workers (N): Tag in so many processes, each with a copy of the model. Default: 1, or with --ray one
            for each CPU or GPU.
        dry_run: Only count the requests and the tokens that a language model would be sent.
    """
    from nerkit.prediction.jobs.job import Job

    if not inputs and not texts and ray is None and sys.stdin.isatty():
        raise NerkitError('There is nothing to tag. Give files, or --text "...", or pipe text in.')
    job = Job(
        model=model,
        sources=inputs or ([] if texts else ["-"]),
        documents=[nerkit.Document(text) for text in texts],
        output=output,
        output_format=output_format,
        trace=explain,
        workers=workers,
        **shared,
    )
    if dry_run:
        return typer.echo(f"This would send {job.cost()}.")
    is_drawn = output is None and output_format is None and job.rows is None and sys.stdout.isatty()
    if ray is not None:
        from nerkit.deployment.cluster.job import run_on_ray

        tally = run_on_ray(job, ray)
    else:
        tally = _draw(job) if is_drawn else job.write()
    if output is not None:
        typer.echo(f"Wrote {tally} to {output}.", err=True)
    elif tally.documents >= _LONG_JOB and not is_drawn:
        typer.echo(f"Wrote {tally}.", err=True)
    for sentence in tally.shortfalls():
        typer.echo(sentence, err=True)
    if tally.unanswered_documents:
        raise typer.Exit(1)


def _draw(job: "Job") -> "Tally":
    from rich.console import Console

    from nerkit.reporting.explanation import print_explanation
    from nerkit.reporting.progress import Tally
    from nerkit.reporting.terminal import print_document

    console = Console()
    tally = Tally()
    for document in tally.of(job.answers()):
        (print_explanation if job.trace else print_document)(document, console)
    return tally


@command("threshold", "device", "precision", "compile")
def serve(
    model: str,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    max_body: int = 1_000_000,
    max_queue: int = 256,
    **shared: Any,
) -> None:
    """Serve a model over HTTP, with a page to try it on.

    Set NERKIT_API_KEY to make clients send that key.

    Args:
        host (ADDRESS): The address to listen on. The default is reached only from this machine.
        port (N): The port to listen on. With 0, any free port is taken.
        max_body (BYTES): The size limit of a request. A larger one gets status 413.
        max_queue (N): The most requests that may wait for the model. Any more get status 503.
    """
    in_shell(nerkit.serve)(model, host=host, port=port, max_body=max_body, max_queue=max_queue, **shared)
