"""``nerkit calibrate``."""

import json
from pathlib import Path
from typing import Any

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.declaring import command


@command("reading", "force", "device")
def calibrate(
    model: str,
    data: str,
    *,
    output: Path,
    min_precision: float | None = None,
    match: str = "exact",
    as_json: bool,
    **shared: Any,
) -> None:
    """Fit a model's scores to new gold, and promise a precision.

    Nothing is trained, and the model may be of any kind.

    Args:
        data: Annotated documents that the model did not learn, drawn at random from those that it will tag.
        output (DIR): A new folder for the calibrated copy.
        min_precision (SHARE): Mark each entity accept or review, so that the accepted ones of each label have
            this precision, such as 0.9, with 95% confidence.
        match (HOW): What counts as right, beside the label: the exact span, an overlap, or full, which is the
            exact span with its concept and attributes.
    """
    from rich.console import Console

    from nerkit.reporting.calibrated import print_calibrated

    report = in_shell(nerkit.calibrate)(
        model, data, output, min_precision=min_precision, match=match, **shared
    )
    if as_json:
        typer.echo(json.dumps(report, indent=2))
    else:
        print_calibrated(report, str(output), Console())
