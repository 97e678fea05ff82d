"""A sweep's table: the mean of each figure for each point, and its comparison with the best point."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nerkit.errors import NerkitError, suggest
from nerkit.metrics.analysis.figures import figures_under, paths_in
from nerkit.training.sweeps.comparing import Results, against_best

SPLITS = ("validation", "test")
_ALWAYS_SHOWN = ("precision", "recall", "f1")


def tabulate(points: Mapping[str, Results], folds: int | None, paths: Sequence[str]) -> list[dict[str, Any]]:
    """For each point, its figures on each split, and any comparison.

    Args:
        points: The finished runs of each point.
        folds: Their number, in a cross-validation.
        paths: The figures to add to precision, recall and F1. If the first is a single figure, the points are
            compared on it, and otherwise on F1.
    """
    with_figures = {
        point: {name: _with_figures(run, [*_ALWAYS_SHOWN, *paths]) for name, run in runs.items()}
        for point, runs in points.items()
    }
    first = {
        name for scores in _all_scores(points) for path in paths[:1] for name in figures_under(scores, path)
    }
    compared = first.pop() if len(first) == 1 else "f1"

    rows = []
    for runs, comparison in zip(
        with_figures.values(), against_best(with_figures, folds, compared), strict=True
    ):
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


def check_paths(points: Mapping[str, Results], paths: Sequence[str]) -> None:
    """Refuse a path that no finished run has. One that only some have, such as ``proposals``, is fine."""
    known = {path for scores in _all_scores(points) for path in paths_in(scores)}
    for path in paths:
        if known and path not in known:
            # The choices are those at the first step at which the path goes wrong.
            parent = max((f"{own}." for own in known if path.startswith(f"{own}.")), key=len, default="")
            choices = [own for own in known if own.startswith(parent) and "." not in own.removeprefix(parent)]
            raise NerkitError(
                f"No run has a figure for --metric {path}, or any gold to measure it on. "
                f"{suggest(path, choices)} The runs are kept, so the command will not train them again."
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
    return {"mean": statistics.fmean(values), "sd": statistics.stdev(values) if len(values) > 1 else None}
