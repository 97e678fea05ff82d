"""``nerkit score``"""

import json
from typing import Annotated

import typer

from nerkit.commands.options import AsJson, Format, IncludePackage, PredictedFormat, include


def score(
    gold: Annotated[str, typer.Argument(help="The annotated data.")],
    predicted: Annotated[str, typer.Argument(help="Predictions on the same texts.")],
    format: Format = None,
    predicted_format: PredictedFormat = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option("--metric", metavar="NAME", help="A metric to add to the standard ones. Repeatable."),
    ] = None,
    as_json: AsJson = False,
    include_package: IncludePackage = None,
) -> None:
    """Score predictions against gold data, with no model."""
    from rich.console import Console

    from nerkit.data.readers.opening import read_documents
    from nerkit.metrics.pairing import pair_documents
    from nerkit.metrics.scoring import score_documents, standard_metrics
    from nerkit.reporting.progress import tracked
    from nerkit.reporting.scores import print_scores

    include(include_package)
    chosen = standard_metrics(metrics or ())
    pairs = pair_documents(
        read_documents(gold, format), read_documents(predicted, predicted_format), gold, predicted
    )
    scores = score_documents(tracked(pairs, "Scoring"), chosen)
    if as_json:
        typer.echo(json.dumps(scores, indent=2))
    else:
        print_scores(scores, Console())
