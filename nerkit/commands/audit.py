"""``nerkit audit``"""

import json
from pathlib import Path
from typing import Annotated

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.options import AsJson, Device, Force, HowToRead, Overrides, Variables, reads_data


@reads_data
def audit(
    data: Annotated[str, typer.Argument(help="Annotated data: a file, a folder or a glob.")],
    folds: Annotated[
        int | None,
        typer.Option(
            "--folds",
            min=2,
            metavar="N",
            help="Also train N models, and ask each about the documents that it did not see.",
        ),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option("--config", metavar="CONFIG", help="The config of those models. Default: auto."),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--folder", "-s", metavar="DIR", help="Holds their runs. Default: runs/CONFIG_audit."),
    ] = None,
    variables: Variables = None,
    overrides: Overrides = None,
    device: Device = None,
    top: Annotated[int, typer.Option("--top", min=0, metavar="N", help="How many findings to draw.")] = 10,
    as_json: AsJson = False,
    outputs: Annotated[
        list[str] | None,
        typer.Option(
            "--output", metavar="PATH", help="Write every finding to an .html or a .json file. Repeatable."
        ),
    ] = None,
    force: Force = False,
    *,
    reading: HowToRead,
) -> None:
    """List likely mistakes in annotations, the most likely first.

    With --folds, run the command again to go on with training that was stopped.
    """
    from rich.console import Console

    from nerkit.annotation.auditing.listing import print_findings
    from nerkit.config.assignments import parse_assignments

    found = in_shell(nerkit.audit)(
        data,
        folds=folds,
        config=config,
        folder=folder,
        variables=parse_assignments(variables),
        overrides=parse_assignments(overrides),
        device=device,
        output=outputs,
        force=force,
        reading=reading,
    )
    for path in found.written:
        typer.echo(f"Wrote {path}.", err=True)
    if as_json:
        typer.echo(json.dumps(found, indent=2))
    else:
        print_findings(found.findings, found.documents, Console(), top)
