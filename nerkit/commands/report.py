"""``nerkit report``"""

from pathlib import Path
from typing import Annotated

import typer

from nerkit.commands.options import Format, IncludePackage, PredictedFormat, include
from nerkit.errors import NerkitError


def report(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="RUN [OTHER_RUN] | GOLD PREDICTED [OTHER_PREDICTED]", show_default=False),
    ],
    split: Annotated[
        str | None,
        typer.Option("--split", metavar="NAME", help="A run's split. Default: test, or else validation."),
    ] = None,
    format: Format = None,
    predicted_format: PredictedFormat = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", metavar="PATH", help="Default: report.html, in the run's folder if there is one run."
        ),
    ] = None,
    include_package: IncludePackage = None,
) -> None:
    """Write an HTML report of scores and errors, or compare two runs."""
    from nerkit.atomic import replacing
    from nerkit.reporting.report.page import render_report
    from nerkit.reporting.report.systems import is_run, read_files, read_runs

    include(include_package)
    if output and output.is_file() and output.suffix.lower() not in (".html", ".htm"):
        raise NerkitError(f"--output {output} exists and is not a web page. Give the report another name.")
    runs = [source for source in sources if is_run(source)]
    if runs == sources and len(runs) <= 2:
        if format or predicted_format:
            raise NerkitError(
                "A run's predictions are always jsonl. Leave out --format and --predicted-format."
            )
        systems, data_name = read_runs(runs, split)
    elif not runs and len(sources) in (2, 3):
        if split:
            raise NerkitError("--split chooses among a run's predictions. With files, leave it out.")
        systems, data_name = read_files(sources[0], sources[1:], format, predicted_format), sources[0]
    else:
        others = [source for source in sources if source not in runs]
        raise NerkitError(
            (f"{others[0]} is not a run folder. " if others and (runs or len(sources) == 1) else "")
            + "Give one or two run folders, or gold data and one or two sets of predictions."
        )

    target = output or Path(runs[0] if len(runs) == 1 else ".")
    if target.is_dir():
        target /= "report.html"
    page = render_report(systems, data_name)
    with replacing(target) as draft:
        draft.write_text(page, encoding="utf-8")
    typer.echo(target)
