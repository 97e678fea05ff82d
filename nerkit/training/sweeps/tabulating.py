"""A sweep's table: the mean of each figure for each point, and its comparison with the best point."""

import logging
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nerkit.errors import suggest
from nerkit.metrics.analysis.figures import OVERALL, figures_under, paths_in, single_figure
from nerkit.metrics.base import Metric
from nerkit.printable import printable
from nerkit.training.sweeps.comparing import Results, against_best

logger = logging.getLogger(__name__)

SPLITS = ("validation", "test")


def tabulate(points: Mapping[str, Results], folds: int | None, paths: Sequence[str]) -> list[dict[str, Any]]:
    """For each point, its figures on each split, and any comparison.

    Args:
        points: The finished runs of each point.
        folds: Their number, in a cross-validation.
        paths: The figures to add to precision, recall and F1. If the first is a single figure, the points are
            compared on it, and otherwise on F1.
    """
    with_figures = {
        point: {name: _with_figures(run, [*OVERALL, *paths]) for name, run in runs.items()}
        for point, runs in points.items()
    }
    single = (single_figure(scores, path) for path in paths[:1] for scores in _all_scores(points))
    compared = next(filter(None, single), "f1")
    comparisons = against_best(with_figures, folds, compared)
    if compared != "f1" and not any(comparisons):
        comparisons = against_best(with_figures, folds)
        if any(comparisons):
            logger.warning("The points are compared on F1, since too few runs have gold for %s.", compared)

    rows = []
    for runs, comparison in zip(with_figures.values(), comparisons, strict=True):
        row: dict[str, Any] = {}
        for split in SPLITS:
            if figures := [run[split] for run in runs.values() if split in run]:
                names = dict.fromkeys(name for of_run in figures for name in of_run)
                row[split] = {name: _spread([own[name] for own in figures if name in own]) for name in names}
        if folds:
            row["folds"] = folds
        if comparison:
            row["against_best"] = comparison
        rows.append(row)
    return rows


def report_unknown(points: Mapping[str, Results], paths: Sequence[str]) -> None:
    """Log each path that no finished run has. One that only some have, such as ``proposals``, is fine."""
    known = {path for scores in _all_scores(points) for path in paths_in(scores)}
    for path in paths:
        if known and path not in known:
            # The choices are those at the first step at which the path goes wrong.
            parent = max((f"{own}." for own in known if path.startswith(f"{own}.")), key=len, default="")
            choices = [
                own
                for own in {*known, *Metric.list_available()} - {path}
                if own.startswith(parent) and "." not in own.removeprefix(parent)
            ]
            logger.error(
                "No run has a figure under '%s', or any gold to measure it on. %s",
                printable(path),
                suggest(path, choices),
            )


def _all_scores(points: Mapping[str, Results]) -> Iterator[dict[str, Any]]:
    for runs in points.values():
        yield from (run[split] for run in runs.values() for split in SPLITS if split in run)


def _with_figures(run: dict[str, Any], paths: Sequence[str]) -> dict[str, Any]:
    """The run's metrics, in which each split has only the figures under ``paths``, by their whole paths."""
    return run | {
        split: {name: value for path in paths for name, value in figures_under(run[split], path).items()}
        for split in SPLITS
        if split in run
    }


def _spread(values: list[float]) -> dict[str, float | None]:
    deviation = statistics.stdev(values) if len(values) > 1 else None
    return {"mean": statistics.fmean(values), "sd": deviation, "count": len(values)}
