"""Comparing each point of a sweep with the best one, run by run."""

import logging
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from nerkit.metrics.analysis.figures import is_rate
from nerkit.metrics.analysis.paired import paired_test

logger = logging.getLogger(__name__)

Results = Mapping[str, dict[str, Any]]
"""The metrics of a point's finished runs, by the name of the run's folder, which gives its seed and fold."""

_Pair = tuple[dict[str, Any], dict[str, Any]]


def against_best(
    points: Mapping[str, Results], folds: int | None, figure: str = "f1"
) -> list[dict[str, Any]]:
    """For each named point, its comparison with the best on each split that allows one.

    The points are compared on ``figure``. That also chooses the best point if it is a rate. Of a count, an
    error or a user's own figure it is not known whether more is better, so F1 then chooses.
    """
    chosen_by = figure if is_rate(figure) else "f1"
    names = list(points)
    comparisons: list[dict[str, Any]] = [{} for _ in names]
    # A fold is the run's test data. Any other test data only reports, and never chooses.
    best = _best_of(points, "test" if folds else "validation", chosen_by)
    if best is None:
        return comparisons
    for name, comparison in zip(names, comparisons, strict=True):
        if name == best:
            continue
        for split in ("test",) if folds else ("validation", "test"):
            pairs = _pairs(points[name], points[best], split, figure)
            if len(pairs) < 2:
                continue
            if any(_scored_data(own, split) != _scored_data(other, split) for own, other in pairs):
                logger.warning("%s is not compared with the best point: their %s data differs.", name, split)
            elif tested := _test(pairs, split, figure, folds):
                comparison[split] = {"best": names.index(best), "by": chosen_by, "metric": figure, **tested}
    return comparisons


def _best_of(points: Mapping[str, Results], split: str, figure: str) -> str | None:
    """A point whose run failed on a hard fold must not win by that, so only the most complete ones count."""
    scores = {
        name: values
        for name, runs in points.items()
        if (values := [run[split][figure] for run in runs.values() if figure in run[split]])
    }
    return max(scores, key=lambda name: (len(scores[name]), statistics.fmean(scores[name])), default=None)


def _pairs(own: Results, best: Results, split: str, figure: str) -> list[_Pair]:
    pairs = [(run, best[name]) for name, run in own.items() if name in best]
    return [pair for pair in pairs if all(figure in run.get(split, {}) for run in pair)]


def _scored_data(run: dict[str, Any], split: str) -> str:
    return run["data"][split]["sha256"]


def _test(pairs: Sequence[_Pair], split: str, figure: str, folds: int | None) -> dict[str, Any] | None:
    """None if the pairs are all of one fold."""
    by_data = defaultdict(list)
    for own, best in pairs:
        by_data[_scored_data(own, split)].append(own[split][figure] - best[split][figure])
    if len(by_data) == 1:
        [differences] = by_data.values()
        return None if folds else {"over": "seeds", "count": len(differences), **paired_test(differences)}

    # Seeds that are scored on the same documents are one sample of data, however many they are.
    differences = [statistics.fmean(of_seeds) for of_seeds in by_data.values()]
    if folds:
        return {"over": "folds", "count": len(differences), **paired_test(differences, 1 / (folds - 1))}
    # With no validation data, each seed holds out other documents of the same corpus.
    sizes = [run["data"] for pair in pairs for run in pair]
    scored_per_trained = statistics.fmean(_scored_per_trained(own, split) for own in sizes)
    return {"over": "holdouts", "count": len(differences), **paired_test(differences, scored_per_trained)}


def _scored_per_trained(data: Mapping[str, Any], split: str) -> float:
    """Documents that are never held out, such as a teacher's, do not make the holdouts overlap less."""
    scored, trained = data[split]["documents"], data["train"]["documents"]
    if pool := data[split].get("held_out_of"):
        trained = min(trained, pool["documents"] - scored)
    return scored / trained
