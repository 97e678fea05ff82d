"""``nerkit ensemble``"""

import json
from pathlib import Path
from typing import Annotated

import typer

from nerkit.commands.build import describe
from nerkit.commands.options import (
    AsJson,
    Device,
    Force,
    Format,
    IncludePackage,
    Labels,
    ReaderOptions,
    Renames,
    SelectorOption,
    SkipBroken,
    include,
    reading_of,
    selector_of,
)


def ensemble(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="Two or more run folders, models or Hub names.")
    ],
    output: Annotated[Path, typer.Option("--output", metavar="DIR", help="A new folder for the ensemble.")],
    validation: Annotated[
        str | None,
        typer.Option(
            "--validation",
            metavar="DATA",
            help="Annotated data to fit the threshold to. Default: the validation data that the runs share.",
        ),
    ] = None,
    format: Format = None,
    option: ReaderOptions = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    selector: SelectorOption = None,
    device: Device = None,
    force: Force = False,
    as_json: AsJson = False,
    include_package: IncludePackage = None,
) -> None:
    """Make one model that averages the scores of several."""
    from nerkit.advice import in_shell
    from nerkit.api import building

    include(include_package)
    report = in_shell(building.ensemble)(
        models,
        output,
        validation=validation,
        selector=selector_of(selector),
        device=device,
        force=force,
        reading=reading_of(format, option, labels, rename, skip_broken),
    )
    typer.echo(json.dumps(report, indent=2) if as_json else describe(report, output, f"{len(models)} models"))
