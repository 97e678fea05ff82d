"""``nerkit evaluate``, ``score`` and ``report``."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.declaring import command
from nerkit.commands.options import TableStyle


@command("reading", "metrics", "train", "threshold", "selector", "given_entities", "device", "precision")
def evaluate(
    model: str,
    data: str | None = None,
    *,
    split: str | None = None,
    as_json: bool,
    table: TableStyle | None,
    **shared: Any,
) -> None:
    """Score a model on annotated data.

    Args:
        data: Annotated data: a file, a folder or a glob.
        split (NAME): train, validation or test of the run's own data.
    """
    _show(in_shell(nerkit.evaluate)(model, data, split=split, **shared), as_json, table)


@command("reading", "predicted_format", "predicted_options", "metrics", "train")
def score(
    gold: str, predicted: str | None = None, *, as_json: bool, table: TableStyle | None, **shared: Any
) -> None:
    """Score predictions against gold data, with no model.

    Args:
        gold: The annotated data.
        predicted: Predictions on the same texts. Leave it out if the gold file has a column of them.
    """
    _show(in_shell(nerkit.score)(gold, predicted, **shared), as_json, table)


@command("reading", "predicted_format", "predicted_options", "train", "force")
def report(
    sources: Sequence[str], *, split: str | None = None, output: str | None = None, **shared: Any
) -> None:
    """Write an HTML report of a run's errors, or compare two runs.

    Args:
        sources: Give one or two run folders, or gold data and then one or two sets of predictions.
        split (NAME): Which of a run's splits to report on. By default it is test, or else validation.
        output (PATH): Where to write the page. By default it is report.html, in the run's folder if there is
            one run.
    """
    from nerkit.outputs import file_or_in_folder
    from nerkit.reporting.report.systems import is_run
    from nerkit.runs.finding import run_in_sweep
    from nerkit.runs.folder import REPORT

    sources = [run_in_sweep(source) for source in sources]
    runs = [source for source in sources if is_run(source)]
    target = file_or_in_folder(output or (runs[0] if len(runs) == 1 else "."), REPORT)
    in_shell(nerkit.report)(*sources, split=split, output=target, **shared)
    typer.echo(target)


def _show(scores: Mapping[str, Any], as_json: bool, style: TableStyle | None) -> None:
    from rich.console import Console

    from nerkit.reporting.scores import print_scores, scores_as_text

    if as_json:
        typer.echo(json.dumps(scores, indent=2))
    elif style:
        typer.echo(scores_as_text(scores, style), nl=False)
    else:
        print_scores(scores, Console())
