"""Putting the report together."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from nerkit.data.document import Entity
from nerkit.metrics.analysis.meta_errors import meta_error_kinds, with_meta_errors
from nerkit.metrics.analysis.outcomes import ERROR_KINDS, Outcome, confusions, find_outcomes
from nerkit.metrics.analysis.resampling import SAMPLES
from nerkit.metrics.calibration import Calibration
from nerkit.metrics.linking import HasSeen
from nerkit.metrics.overlap_match import OverlapMatch
from nerkit.metrics.scoring import (
    NO_RECALL,
    REVIEWED_DOCUMENTS,
    score_documents,
    with_concepts_and_attributes,
)
from nerkit.reporting.pages import render_page
from nerkit.reporting.progress import counted
from nerkit.reporting.report import charts
from nerkit.reporting.report.passages import passages
from nerkit.reporting.report.systems import System
from nerkit.reporting.report.tables import score_rows
from nerkit.reporting.scores import linking_rows

_MOST_REPEATED = 10


def render_report(systems: Sequence[System], data_name: str, has_seen: HasSeen | None = None) -> str:
    """The page for one system, or for two whose documents are the same and in the same order."""
    overall = [_scores_of(system, has_seen) for system in systems]
    labels = sorted({label for scores in overall for label in scores["by_label"]})
    meta_kinds = dict.fromkeys(kind for scores in overall for kind in meta_error_kinds(scores))
    errors, shown = _analyse(systems, overall, with_values=bool(meta_kinds))
    has_recall = REVIEWED_DOCUMENTS not in overall[0]
    thresholds = charts.threshold_charts(systems, overall) if has_recall else []
    has_label_views = bool(thresholds) and len(labels) > 1
    return render_page(
        "report",
        {"labels": labels, "passages": shown},
        systems=systems,
        data_name=data_name,
        overall=overall,
        labels=labels,
        kinds=[*ERROR_KINDS, *meta_kinds],
        samples=SAMPLES,
        rows=score_rows(systems, overall),
        linking=list(map(linking_rows, overall)),
        learning=charts.learning_curves(systems),
        thresholds=thresholds,
        thresholds_by_label=charts.threshold_charts_by_label(systems, labels) if has_label_views else [],
        no_recall="" if has_recall else NO_RECALL,
        frame=charts,
        errors=errors,
        configs=[json.dumps(s.config, indent=2, ensure_ascii=False).split("\n") for s in systems],
    )


def _scores_of(system: System, has_seen: HasSeen | None) -> dict[str, Any]:
    metrics = with_concepts_and_attributes([OverlapMatch(), Calibration()], has_seen)
    scores = score_documents(system.pairs, metrics)
    if "linking" in scores and system.unseen_linking:
        scores["linking"].setdefault("unseen", system.unseen_linking)
    return scores


def _analyse(
    systems: Sequence[System], overall: Sequence[dict[str, Any]], with_values: bool
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Each system's counts of errors, and the passages."""
    outcomes: list[list[Outcome]] = [[] for _ in systems]
    of_spans: list[list[Outcome]] = [[] for _ in systems]
    shown: list[dict[str, Any]] = []
    for index, (gold, _) in enumerate(counted(systems[0].pairs, "Drawing")):
        found = []
        for number, system in enumerate(systems):
            span_outcomes = find_outcomes(*system.pairs[index])
            found.append(list(with_meta_errors(span_outcomes, overall[number])))
            of_spans[number] += span_outcomes
            outcomes[number] += found[-1]
        shown += passages(gold, index + 1, found, with_values)
    return list(map(_count_errors, outcomes, of_spans)), shown


def _count_errors(outcomes: Sequence[Outcome], of_spans: Sequence[Outcome]) -> dict[str, Any]:
    errors = [outcome for outcome in outcomes if outcome.kind != "correct"]
    repeats = Counter(
        (error.kind, *map(_side, (error.gold, error.predicted), error.values)) for error in errors
    )
    return {
        "total": len(errors),
        "kinds": Counter(error.kind for error in errors),
        "confusions": confusions(of_spans),
        "repeated": [(*error, count) for error, count in repeats.most_common(_MOST_REPEATED) if count > 1],
    }


def _side(entity: Entity | None, value: str) -> tuple[str, str] | None:
    """One side of a repeated error: its words, and its label or else what is wrong about it."""
    return None if entity is None else (" ".join(entity.text.split()), value or entity.label)
