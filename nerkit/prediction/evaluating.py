"""Scoring a saved model, and writing a run's predictions."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from nerkit.data.document import Document
from nerkit.data.readers.opening import LabelChoice
from nerkit.data.writers.opening import write_documents
from nerkit.decision.calibration import Thresholds, check_threshold
from nerkit.decision.fitting import CANDIDATE_FLOOR, above
from nerkit.metrics.average_precision import AveragePrecision
from nerkit.metrics.base import Metric
from nerkit.metrics.scoring import score_documents
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.progress import counted
from nerkit.runs.folder import RunFolder

logger = logging.getLogger(__name__)


def evaluate(
    predictor: Predictor,
    gold: Sequence[Document],
    metrics: Sequence[Metric],
    labels: LabelChoice | None = None,
    threshold: float | None = None,
) -> dict[str, Any]:
    """Predict on the gold documents and score the result.

    Args:
        predictor: The model.
        gold: Annotated documents.
        metrics: Fresh metrics, which are updated.
        labels: The choice that was applied to the gold entities, and is applied to the predictions too.
        threshold: The lowest score to keep, in place of the model's own.
    """
    choice = (labels or LabelChoice()).for_predictions()
    model_labels = {choice.rename.get(label, label) for label in predictor.labels}
    gold_counts = Counter(entity.label for document in gold for entity in document.entities or ())
    unknown = [f"{label!r} ({count:,})" for label, count in gold_counts.items() if label not in model_labels]
    if unknown:
        logger.warning("The model lacks the labels %s, whose entities count as missed.", ", ".join(unknown))
    needs_trace = any(metric.needs_trace for metric in metrics)
    apply_threshold = None
    if any(metric.needs_candidates for metric in metrics):
        thresholds = _thresholds(predictor, threshold)
        apply_threshold = partial(above, thresholds=thresholds)
        threshold = min(CANDIDATE_FLOOR, *thresholds)
    found = map(choice.apply, predictor.pipe(gold, threshold=threshold, trace=needs_trace))
    return score_documents(zip(counted(gold, "Predicting"), found, strict=True), metrics, apply_threshold)


def evaluate_and_write(
    predictor: Predictor, gold: Sequence[Document], metrics: Sequence[Metric], run: RunFolder, split: str
) -> dict[str, Any]:
    """Like `evaluate`, in one pass that also keeps the candidates under the threshold for the report."""
    trace = any(metric.needs_trace for metric in metrics)
    thresholds = _thresholds(predictor)
    found = predictor.pipe(gold, threshold=min(CANDIDATE_FLOOR, *thresholds), trace=trace)
    pairs = list(zip(counted(gold, f"Predicting {split}"), found, strict=True))
    candidates = [replace(document, meta=truth.meta) for truth, document in pairs]
    # A run that is recovered may have written some of these already.
    write_documents(gold, run.gold(split), force=True)
    write_documents(candidates, run.candidates(split), force=True)
    write_documents(
        (above(document, thresholds) for document in candidates), run.predicted(split), force=True
    )
    return score_documents(pairs, with_average_precision(metrics), partial(above, thresholds=thresholds))


def _thresholds(predictor: Predictor, threshold: float | None = None) -> Thresholds:
    """The model's own thresholds, unless one is given for all entities."""
    if threshold is None:
        return Thresholds(predictor.threshold, predictor.discontinuous_threshold)
    check_threshold(threshold)
    return Thresholds(threshold, threshold)


def with_average_precision(metrics: Sequence[Metric]) -> list[Metric]:
    """A run always reports it. As a config's default, it would stop older runs from being recovered."""
    if any(isinstance(metric, AveragePrecision) for metric in metrics):
        return list(metrics)
    return [*metrics, AveragePrecision()]
