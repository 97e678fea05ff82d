"""``nerkit export``"""

import json
import logging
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
from nerkit.errors import NerkitError

logger = logging.getLogger(__name__)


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
            min=0,
            max=1,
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
    from nerkit.data.readers.opening import files_on_disk, read_documents
    from nerkit.outputs import check_output
    from nerkit.runs.folder import RunFolder
    from nerkit.sources.locating import find_model

    include(include_package)
    reading = reading_of(format, option, labels, rename, skip_broken)
    if data is None and (option or labels or rename):
        raise NerkitError(
            "--option, --label and --rename say how to read --data. Give it, or leave them out."
        )
    folder = find_model(model)
    check_output(output, force, folder=True, inputs=[folder, *files_on_disk([data] if data else [])])
    own = RunFolder.around(folder).gold("validation")
    if data is not None:
        documents = list(reading.read(data))
    elif own.is_file():
        documents = list(read_documents(str(own), "jsonl"))
    elif tolerance is not None:
        raise NerkitError("--tolerance needs texts to compare the two models on. Give them with --data.")
    else:
        documents = []
        logger.warning("Only the encoder's states are compared. To compare entities too, give --data.")

    from nerkit.deployment.export.exporting import export_model

    report = export_model(
        folder, output, documents, int8=int8, tolerance=tolerance, standalone=standalone, force=force
    )
    for warning in report["warnings"]:
        logger.warning("%s", warning)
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
