"""``nerkit report``"""

from pathlib import Path
from typing import Annotated

import typer

from nerkit.commands.options import (
    Force,
    Format,
    IncludePackage,
    Labels,
    PredictedFormat,
    PredictedOptions,
    ReaderOptions,
    Renames,
    SkipBroken,
    file_or_in_folder,
    include,
    reading_of,
)
from nerkit.errors import NerkitError


def report(
    sources: Annotated[
        list[str],
        typer.Argument(
            help="Give one or two run folders, or gold data and then one or two sets of predictions."
        ),
    ],
    split: Annotated[
        str | None,
        typer.Option(
            "--split",
            metavar="NAME",
            help="Which of a run's splits to report on. By default it is test, or else validation.",
        ),
    ] = None,
    format: Format = None,
    option: ReaderOptions = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    predicted_format: PredictedFormat = None,
    predicted_option: PredictedOptions = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            metavar="PATH",
            help="Where to write the page. By default it is report.html, "
            "in the run's folder if there is one run.",
        ),
    ] = None,
    force: Force = False,
    include_package: IncludePackage = None,
) -> None:
    """Write an HTML report of a run's errors, or compare two runs."""
    from nerkit.config.assignments import parse_assignments
    from nerkit.outputs import check_output, creating
    from nerkit.reporting.report.page import render_report
    from nerkit.reporting.report.systems import is_run, read_files, read_runs
    from nerkit.runs.finding import run_in_sweep
    from nerkit.runs.folder import REPORT

    include(include_package)
    reading = reading_of(format, option, labels, rename, skip_broken)
    sources = [run_in_sweep(source) for source in sources]
    runs = [source for source in sources if is_run(source)]
    target = file_or_in_folder(output or (runs[0] if len(runs) == 1 else "."), REPORT)
    if target.suffix.lower() not in (".html", ".htm", ""):
        raise NerkitError(f"--output {target} would hold a web page. Give it the suffix .html.")
    check_output(target, force, inputs=map(Path, sources))
    if runs == sources and len(runs) <= 2:
        if format or predicted_format or option or predicted_option:
            raise NerkitError(
                "A run's predictions are always jsonl. Leave out the formats and their options."
            )
        systems, data_name = read_runs(runs, split, reading)
    elif not runs and len(sources) in (2, 3):
        if split:
            raise NerkitError("--split chooses among a run's predictions. With files, leave it out.")
        data_name = sources[0]
        predicted_options = parse_assignments(predicted_option)
        systems = read_files(data_name, sources[1:], reading, predicted_format, predicted_options)
    else:
        others = [source for source in sources if source not in runs]
        raise NerkitError(
            (f"{others[0]} is not a run folder. " if others and (runs or len(sources) == 1) else "")
            + "Give one or two run folders, or gold data and one or two sets of predictions."
        )

    page = render_report(systems, data_name)
    with creating(target, force) as draft:
        draft.write_text(page, encoding="utf-8")
    typer.echo(target)
