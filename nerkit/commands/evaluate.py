"""``nerkit evaluate``"""

from typing import Annotated

import typer

from nerkit.commands.options import (
    AsJson,
    Device,
    Format,
    GivenEntities,
    IncludePackage,
    Labels,
    Model,
    Precision,
    ReaderOptions,
    Renames,
    SelectorOption,
    SkipBroken,
    Threshold,
    include,
    reading_of,
    selector_of,
)
from nerkit.commands.printing import AsTable, check_one_output, show_scores


def evaluate(
    model: Model,
    data: Annotated[str | None, typer.Argument(help="Annotated data: a file, a folder or a glob.")] = None,
    split: Annotated[
        str | None,
        typer.Option("--split", metavar="NAME", help="train, validation or test of the run's own data."),
    ] = None,
    format: Format = None,
    option: ReaderOptions = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    metrics: Annotated[
        list[str] | None,
        typer.Option("--metric", metavar="NAME", help="A metric to add to the usual ones. Repeatable."),
    ] = None,
    threshold: Threshold = None,
    selector: SelectorOption = None,
    given_entities: GivenEntities = False,
    as_json: AsJson = False,
    table: AsTable = None,
    device: Device = None,
    precision: Precision = None,
    include_package: IncludePackage = None,
) -> None:
    """Score a model on annotated data."""
    from nerkit.advice import in_shell
    from nerkit.api import scoring

    check_one_output(as_json, table)
    include(include_package)
    scores = in_shell(scoring.evaluate)(
        model,
        data,
        split=split,
        metrics=metrics or (),
        threshold=threshold,
        device=device,
        precision=precision,
        selector=selector_of(selector),
        given_entities=given_entities,
        reading=reading_of(format, option, labels, rename, skip_broken),
    )
    show_scores(scores, as_json, table)
