"""Scoring a saved model, and writing a run's predictions."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nerkit.config.building import build
from nerkit.data.document import Document
from nerkit.data.readers.opening import LabelChoice, read_documents
from nerkit.data.writers.opening import write_documents
from nerkit.errors import NerkitError
from nerkit.inference.decision.calibration import Thresholds, check_threshold
from nerkit.inference.decision.fitting import CANDIDATE_FLOOR, above
from nerkit.inference.predictor import Predictor
from nerkit.inference.teaching import Teachers
from nerkit.metrics.average_precision import AveragePrecision
from nerkit.metrics.base import Metric
from nerkit.metrics.scoring import score_documents
from nerkit.reporting.progress import tracked
from nerkit.runs.folder import RunFolder
from nerkit.runs.splits import read_split_again

logger = logging.getLogger(__name__)


def own_split(model: Path, split: str, more_metrics: Sequence[str]) -> tuple[list[Document], list[Metric]]:
    """A split of the run that holds this model folder, read again, and the run's metrics."""
    run = RunFolder.around(model)
    if not (run.config.is_file() and run.metrics.is_file()):
        raise NerkitError(
            f"{model} is not inside its run folder, so its data is unknown. Give the data's path."
        )
    documents = read_split_again(run, split, Teachers(run.teacher_answers))
    config = run.read_config()
    documents = _as_drawn(run, config["data"], split, documents)
    named = {metric["type"] for metric in config["metrics"]}
    added = [name for name in more_metrics if name not in named]
    metrics = [build(Metric, metric) for metric in [*config["metrics"], *added]]
    return documents, _with_average_precision(metrics)


def _as_drawn(run: RunFolder, data: dict[str, Any], split: str, documents: list[Document]) -> list[Document]:
    """The run's own copy of a split that was drawn from its training data, if the draw comes out otherwise.

    A new draw from changed data would hold documents that the model was trained on.
    """
    split = "validation" if split == "dev" else split
    was_drawn = data.get(split) is None
    if not (was_drawn and run.gold(split).is_file()):
        return documents
    kept = list(read_documents(str(run.gold(split)), "jsonl"))
    if {document.text for document in documents} == {document.text for document in kept}:
        return documents
    logger.info("Scoring the %s documents that were held out in training, as they were then.", len(kept))
    return kept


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
    return score_documents(zip(tracked(gold, "Predicting"), found, strict=True), metrics, apply_threshold)


def evaluate_and_write(
    predictor: Predictor, gold: Sequence[Document], metrics: Sequence[Metric], run: RunFolder, split: str
) -> dict[str, Any]:
    """Like `evaluate`, in one pass that also keeps the candidates under the threshold for the report."""
    trace = any(metric.needs_trace for metric in metrics)
    thresholds = _thresholds(predictor)
    found = predictor.pipe(gold, threshold=min(CANDIDATE_FLOOR, *thresholds), trace=trace)
    pairs = list(zip(tracked(gold, f"Predicting {split}"), found, strict=True))
    candidates = [replace(document, meta=truth.meta) for truth, document in pairs]
    # A run that is recovered may have written some of these already.
    write_documents(gold, run.gold(split), force=True)
    write_documents(candidates, run.candidates(split), force=True)
    write_documents(
        (above(document, thresholds) for document in candidates), run.predicted(split), force=True
    )
    return score_documents(pairs, _with_average_precision(metrics), partial(above, thresholds=thresholds))


def _thresholds(predictor: Predictor, threshold: float | None = None) -> Thresholds:
    """The model's own thresholds, unless one is given for all entities."""
    if threshold is None:
        return Thresholds(predictor.threshold, predictor.discontinuous_threshold)
    check_threshold(threshold)
    return Thresholds(threshold, threshold)


def _with_average_precision(metrics: Sequence[Metric]) -> list[Metric]:
    """A run always reports it. As a config's default, it would stop older runs from being recovered."""
    if any(isinstance(metric, AveragePrecision) for metric in metrics):
        return list(metrics)
    return [*metrics, AveragePrecision()]
