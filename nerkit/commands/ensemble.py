"""``nerkit ensemble``"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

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
from nerkit.errors import NerkitError
from nerkit.printable import printable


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
    from dataclasses import replace

    from nerkit.building.ensembling import make_ensemble
    from nerkit.data.readers.opening import files_on_disk
    from nerkit.models.locating import find_model
    from nerkit.outputs import check_output

    include(include_package)
    if validation is None and (format or option or labels or rename):
        raise NerkitError(
            "--format, --option, --label and --rename say how to read --validation. "
            "Give that, or leave them out."
        )
    folders = [find_model(model) for model in models]
    check_output(
        output, force, folder=True, inputs=[*folders, *files_on_disk([validation] if validation else [])]
    )
    reading = replace(reading_of(format, option, labels, rename, skip_broken), purpose="gold")
    documents = None if validation is None else list(reading.read(validation))
    report = make_ensemble(
        folders, output, documents, selector=selector_of(selector), device=device, force=force
    )
    typer.echo(json.dumps(report, indent=2) if as_json else _describe(report, output))


def _describe(report: dict[str, Any], output: Path) -> str:
    lines = [f"Wrote {output}: {report['members']} models, with the threshold {report['threshold']}."]
    if scores := report.get("validation"):
        lines.append(f"On the validation data, {_scores(scores)}.")
        members = report["member_validation"]
        lines += [f"For {printable(member['model'])} alone, {_scores(member)}." for member in members]
        best = max(members, key=lambda member: member["f1"])
        if round(best["f1"], 3) > round(scores["f1"], 3):
            lines.append(f"The ensemble is worse than {printable(best['model'])} alone.")
    return "\n".join(lines)


def _scores(scores: dict[str, Any]) -> str:
    precision, recall, f1 = (100 * scores[key] for key in ("precision", "recall", "f1"))
    return f"precision is {precision:.1f}, recall {recall:.1f} and F1 {f1:.1f}"
