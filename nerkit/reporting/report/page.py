"""Putting the report together."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from nerkit.metrics.analysis.outcomes import ERROR_KINDS, Outcome, confusions, find_outcomes
from nerkit.metrics.analysis.resampling import SAMPLES
from nerkit.metrics.calibration import Calibration
from nerkit.metrics.overlap_match import OverlapMatch
from nerkit.metrics.scoring import score_documents
from nerkit.reporting.pages import render_page
from nerkit.reporting.progress import counted
from nerkit.reporting.report import charts
from nerkit.reporting.report.passages import passages
from nerkit.reporting.report.systems import System
from nerkit.reporting.report.tables import score_rows

_MOST_REPEATED = 10


def render_report(systems: Sequence[System], data_name: str) -> str:
    """The page for one system, or for two whose documents are the same and in the same order."""
    overall = [score_documents(system.pairs, [OverlapMatch(), Calibration()]) for system in systems]
    labels = sorted({label for scores in overall for label in scores["by_label"]})
    errors, shown = _analyse(systems)
    return render_page(
        "report",
        {"labels": labels, "passages": shown},
        systems=systems,
        data_name=data_name,
        overall=overall,
        labels=labels,
        kinds=ERROR_KINDS,
        samples=SAMPLES,
        rows=score_rows(systems),
        learning=charts.learning_curves(systems),
        thresholds=charts.threshold_charts(systems, overall),
        calibration=charts.calibration_charts(overall),
        frame=charts,
        errors=errors,
        configs=[json.dumps(s.config, indent=2, ensure_ascii=False).split("\n") for s in systems],
    )


def _analyse(systems: Sequence[System]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Each system's counts of errors, and the passages."""
    outcomes: list[list[Outcome]] = [[] for _ in systems]
    shown: list[dict[str, Any]] = []
    for index, (gold, _) in enumerate(counted(systems[0].pairs, "Drawing")):
        found = [find_outcomes(*system.pairs[index]) for system in systems]
        for own, more in zip(outcomes, found, strict=True):
            own += more
        shown += passages(gold, index + 1, found)
    return list(map(_count_errors, outcomes)), shown


def _count_errors(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    errors = [outcome for outcome in outcomes if outcome.kind != "correct"]
    repeats = Counter(
        (error.kind, *(e and (" ".join(e.text.split()), e.label) for e in (error.gold, error.predicted)))
        for error in errors
    )
    return {
        "total": len(errors),
        "kinds": Counter(error.kind for error in errors),
        "confusions": confusions(outcomes),
        "repeated": [(*error, count) for error, count in repeats.most_common(_MOST_REPEATED) if count > 1],
    }
