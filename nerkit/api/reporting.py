"""The report of a system's errors, or the comparison of two systems."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nerkit.advice import for_python
from nerkit.api.data import Data, StrPath, documents_of, path_of, predictions_of, reading_from
from nerkit.errors import NerkitError
from nerkit.metrics.linking import seen_in
from nerkit.outputs import check_output, creating, file_or_in_folder
from nerkit.reporting.report.page import render_report
from nerkit.reporting.report.systems import is_run, read_runs, system_of
from nerkit.runs.finding import run_in_sweep
from nerkit.runs.folder import REPORT


@for_python
def report(
    *sources: Data,
    split: str | None = None,
    train: Data | None = None,
    predicted_format: str | None = None,
    predicted_options: Mapping[str, Any] | None = None,
    output: StrPath | None = None,
    force: bool = False,
    **reading: Any,
) -> str:
    """Make the page that ``nerkit report`` writes, and return its HTML.

    Args:
        *sources: One or two run folders. Or else gold data and then one or two sets of predictions, each a
            path, documents or a table.
        split: Which of a run's splits to report on. By default it is test, or else validation.
        train: The training data, read as the gold is, for the linking accuracy on mentions that it lacks.
        predicted_format: The reader of the predictions. By default it is detected.
        predicted_options: Arguments of that reader. By default the gold's, where the format is the same.
        output: The file to write the page to, or a folder for ``report.html``.
        force: Replace the output, even if it has content.
        **reading: How to read the gold data: the keywords of `nerkit.read`, such as ``format``.
    """
    how = reading_from(**reading)
    paths = [run_in_sweep(path) for path in map(path_of, sources) if path]
    runs = [path for path in paths if is_run(path)]
    target = file_or_in_folder(output, REPORT) if output else None
    if target:
        if target.suffix.lower() not in (".html", ".htm", ""):
            raise NerkitError(f"--output {target} would hold a web page. Give it the suffix .html.")
        check_output(target, force, inputs=map(Path, paths))

    if len(runs) == len(sources) and len(runs) in (1, 2):
        if how.format or how.options or predicted_format or predicted_options:
            raise NerkitError(
                "A run's predictions are always jsonl. Leave out the formats and their options."
            )
        systems, data_name = read_runs(runs, split, how)
    elif not runs and len(sources) in (2, 3):
        if split:
            raise NerkitError("--split chooses among a run's predictions. With files, leave it out.")
        gold, *predictions = sources
        data_name = path_of(gold) or "the gold data"
        documents = list(documents_of(gold, how))
        systems = []
        for number, source in enumerate(predictions, 1):
            predicted = predictions_of(source, gold, how, predicted_format, predicted_options)
            systems.append(
                system_of(path_of(source) or f"predictions {number}", predicted, data_name, documents)
            )
    else:
        others = [path for path in paths if path not in runs]
        raise NerkitError(
            (f"{others[0]} is not a run folder. " if others and (runs or len(sources) == 1) else "")
            + "Give one or two run folders, or gold data and one or two sets of predictions."
        )

    has_seen = None if train is None else seen_in(documents_of(train, how))
    page = render_report(systems, data_name, has_seen)
    if target:
        with creating(target, force) as draft:
            draft.write_text(page, encoding="utf-8")
    return page
