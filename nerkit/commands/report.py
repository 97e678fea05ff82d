"""``nerkit report``"""

from typing import Annotated

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.options import Force, HowToRead, PredictedFormat, PredictedOptions, reads_data


@reads_data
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
    *,
    reading: HowToRead,
) -> None:
    """Write an HTML report of a run's errors, or compare two runs."""
    from nerkit.config.assignments import parse_assignments
    from nerkit.outputs import file_or_in_folder
    from nerkit.reporting.report.systems import is_run
    from nerkit.runs.finding import run_in_sweep
    from nerkit.runs.folder import REPORT

    sources = [run_in_sweep(source) for source in sources]
    runs = [source for source in sources if is_run(source)]
    target = file_or_in_folder(output or (runs[0] if len(runs) == 1 else "."), REPORT)
    in_shell(nerkit.report)(
        *sources,
        split=split,
        predicted_format=predicted_format,
        predicted_options=parse_assignments(predicted_option),
        output=target,
        force=force,
        reading=reading,
    )
    typer.echo(target)
