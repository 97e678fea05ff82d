"""``nerkit audit``"""

import json
import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from nerkit.commands.options import (
    AsJson,
    Device,
    Force,
    Format,
    IncludePackage,
    Labels,
    Overrides,
    ReaderOptions,
    Renames,
    SkipBroken,
    Variables,
    file_or_in_folder,
    include,
    reading_of,
)
from nerkit.errors import NerkitError

logger = logging.getLogger(__name__)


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
    format: Format = None,
    option: ReaderOptions = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    top: Annotated[int, typer.Option("--top", min=0, metavar="N", help="How many findings to draw.")] = 10,
    as_json: AsJson = False,
    outputs: Annotated[
        list[str] | None,
        typer.Option(
            "--output", metavar="PATH", help="Write every finding to an .html or a .json file. Repeatable."
        ),
    ] = None,
    force: Force = False,
    include_package: IncludePackage = None,
) -> None:
    """List likely mistakes in annotations, the most likely first.

    With --folds, run the command again to go on with training that was stopped.
    """
    from rich.console import Console

    from nerkit.config.loading import config_name, parse_assignments
    from nerkit.metrics.audit.consistency import find_inconsistencies
    from nerkit.metrics.audit.disagreements import find_disagreements
    from nerkit.metrics.audit.findings import rank
    from nerkit.outputs import creating
    from nerkit.reporting.audit.listing import print_findings
    from nerkit.reporting.audit.page import render_audit

    for_training = {"--config": config, "-s": folder, "--var": variables, "-o": overrides, "--device": device}
    if not folds and (given := [flag for flag, value in for_training.items() if value]):
        raise NerkitError(f"No model is trained without --folds. Add it, or leave out {', '.join(given)}.")
    if folds and os.environ.get("WORLD_SIZE", "1") != "1":
        raise NerkitError("An audit runs in one process. Start it without a launcher.")
    targets = [_checked_target(output, data, force) for output in dict.fromkeys(outputs or ())]
    include(include_package)

    documents = list(reading_of(format, option, labels, rename, skip_broken).read(data))
    if not any(document.entities for document in documents):
        raise NerkitError(f"{data} has no entities to audit. 'nerkit data check' shows what it holds.")
    if unused := sum(document.entities is None for document in documents):
        logger.warning("%s: %d of the documents are not annotated, and are not audited.", data, unused)

    evidence = find_inconsistencies(documents)
    if folds:
        from nerkit.training.unseen import unseen_candidates

        config = config or "auto"
        candidates = unseen_candidates(
            documents,
            folds,
            config,
            folder or Path("runs", f"{config_name(config)}_audit"),
            variables=parse_assignments(variables),
            overrides=parse_assignments(overrides),
            device=device,
        )
        evidence += find_disagreements(documents, candidates)
    findings = rank(evidence)

    records = [finding.to_record(documents) for finding in findings]
    for target in targets:
        is_list = target.suffix.lower() == ".json"
        text = (
            json.dumps(records, indent=2) + "\n"
            if is_list
            else render_audit(findings, documents, data, folds)
        )
        with creating(target, force) as draft:
            draft.write_text(text, encoding="utf-8")
        typer.echo(f"Wrote {target}.", err=True)
    if as_json:
        typer.echo(json.dumps(records, indent=2))
    else:
        print_findings(findings, documents, Console(), top)


def _checked_target(output: str, data: str, force: bool) -> Path:
    from nerkit.data.readers.opening import files_on_disk
    from nerkit.outputs import check_output

    target = file_or_in_folder(output, "audit.html")
    if target.suffix.lower() not in (".html", ".htm", ".json"):
        raise NerkitError(f"--output {target} must end in .html for a page, or in .json for a list.")
    check_output(target, force, inputs=files_on_disk([data]))
    return target
