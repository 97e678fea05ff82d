"""``nerkit score``"""

from typing import Annotated

import typer

from nerkit.commands.options import (
    AsJson,
    Format,
    IncludePackage,
    Labels,
    PredictedFormat,
    PredictedOptions,
    ReaderOptions,
    Renames,
    SkipBroken,
    include,
    reading_of,
)
from nerkit.commands.printing import AsTable, check_one_output, show_scores


def score(
    gold: Annotated[str, typer.Argument(help="The annotated data.")],
    predicted: Annotated[
        str | None,
        typer.Argument(
            help="Predictions on the same texts. Leave it out if the gold file has a column of them."
        ),
    ] = None,
    format: Format = None,
    option: ReaderOptions = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    predicted_format: PredictedFormat = None,
    predicted_option: PredictedOptions = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option("--metric", metavar="NAME", help="A metric to add to the standard ones. Repeatable."),
    ] = None,
    as_json: AsJson = False,
    table: AsTable = None,
    include_package: IncludePackage = None,
) -> None:
    """Score predictions against gold data, with no model."""
    from nerkit.advice import in_shell
    from nerkit.api import scoring
    from nerkit.config.assignments import parse_assignments

    check_one_output(as_json, table)
    include(include_package)
    scores = in_shell(scoring.score)(
        gold,
        predicted,
        metrics=metrics or (),
        predicted_format=predicted_format,
        predicted_options=parse_assignments(predicted_option),
        reading=reading_of(format, option, labels, rename, skip_broken),
    )
    show_scores(scores, as_json, table)
