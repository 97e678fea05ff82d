"""``nerkit score``"""

from typing import Annotated

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.options import AsJson, HowToRead, PredictedFormat, PredictedOptions, reads_data
from nerkit.commands.printing import AsTable, check_one_output, show_scores


@reads_data
def score(
    gold: Annotated[str, typer.Argument(help="The annotated data.")],
    predicted: Annotated[
        str | None,
        typer.Argument(
            help="Predictions on the same texts. Leave it out if the gold file has a column of them."
        ),
    ] = None,
    predicted_format: PredictedFormat = None,
    predicted_option: PredictedOptions = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option("--metric", metavar="NAME", help="A metric to add to the standard ones. Repeatable."),
    ] = None,
    as_json: AsJson = False,
    table: AsTable = None,
    *,
    reading: HowToRead,
) -> None:
    """Score predictions against gold data, with no model."""
    from nerkit.config.assignments import parse_assignments

    check_one_output(as_json, table)
    scores = in_shell(nerkit.score)(
        gold,
        predicted,
        metrics=metrics or (),
        predicted_format=predicted_format,
        predicted_options=parse_assignments(predicted_option),
        reading=reading,
    )
    show_scores(scores, as_json, table)
