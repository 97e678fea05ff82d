"""``nerkit export``"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from nerkit.commands.options import (
    AsJson,
    Force,
    Format,
    IncludePackage,
    Labels,
    Model,
    ReaderOptions,
    Renames,
    SkipBroken,
    include,
    reading_of,
)


def export(
    model: Model,
    output: Annotated[Path, typer.Argument(help="A new folder for the exported model.")],
    int8: Annotated[
        bool,
        typer.Option(
            "--int8", help="Quantize the weights. It is then faster and smaller, and scores move a little."
        ),
    ] = False,
    standalone: Annotated[
        bool,
        typer.Option("--standalone", help="Export the whole network, which then runs without torch."),
    ] = False,
    data: Annotated[
        str | None,
        typer.Option(
            "--data",
            metavar="PATH",
            help="Texts on which the export must agree with the model. Default: a run's validation data.",
        ),
    ] = None,
    format: Format = None,
    option: ReaderOptions = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    tolerance: Annotated[
        float | None,
        typer.Option(
            "--tolerance",
            metavar="SHARE",
            help="Fail if over this share of the entities differ. Default: 0.005, or 0.05 with --int8.",
        ),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
    include_package: IncludePackage = None,
) -> None:
    """Make a copy of a model that is faster on a CPU.

    Its encoder runs on ONNX Runtime, and with --standalone all of it does. The copy is checked against the
    model before it is kept.
    """
    from nerkit.advice import in_shell
    from nerkit.api import exporting

    include(include_package)
    reading = reading_of(format, option, labels, rename, skip_broken)
    report = in_shell(exporting.export)(
        model,
        output,
        int8=int8,
        standalone=standalone,
        data=data,
        tolerance=tolerance,
        force=force,
        reading=reading,
    )
    typer.echo(json.dumps(report, indent=2) if as_json else _describe(report, output))


def _describe(report: dict[str, Any], output: Path) -> str:
    lines = [
        f"Wrote {output}, in {report['precision']}.",
        f"The encoder's states differ by at most {report['state_error']:.2g} of their size.",
    ]
    if counts := report.get("entities"):
        lines.append(
            f"Agreement is {report['agreement']:.2%} on {report['documents']:,} documents: "
            f"the original finds {counts['original']:,} entities, the export {counts['export']:,}, "
            f"and they share {counts['shared']:,}."
        )
    if f1 := report.get("f1"):
        lines.append(f"F1 goes from {100 * f1['original']:.2f} to {100 * f1['export']:.2f}.")
    return "\n".join(lines)
