"""Scoring a saved model, and writing a run's predictions."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import tee
from typing import Any

from nerkit.config.building import build
from nerkit.data.document import Document, Entity
from nerkit.data.readers.opening import LabelChoice
from nerkit.data.unanswered import DROPPED
from nerkit.data.writers.opening import write_documents
from nerkit.decision.calibration import Thresholds, check_threshold
from nerkit.decision.fitting import CANDIDATE_FLOOR, above
from nerkit.errors import NerkitError
from nerkit.metrics.acceptance import Acceptance
from nerkit.metrics.average_precision import AveragePrecision
from nerkit.metrics.base import Metric
from nerkit.metrics.by_attribute import ON_FOUND_SPANS
from nerkit.metrics.by_meta import ByMeta
from nerkit.metrics.exact_match import ExactMatch
from nerkit.metrics.linking import EndToEnd, HasSeen
from nerkit.metrics.scoring import REVIEWED_DOCUMENTS, score_documents, with_concepts_and_attributes
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.progress import counted
from nerkit.runs.folder import RunFolder
from nerkit.stages.base import without_meta

logger = logging.getLogger(__name__)


def evaluate(
    predictor: Predictor,
    gold: Sequence[Document],
    metrics: Sequence[Metric],
    labels: LabelChoice | None = None,
    threshold: float | None = None,
    has_seen: HasSeen | None = None,
) -> dict[str, Any]:
    """Predict on the gold documents and score the result.

    Args:
        predictor: The model.
        gold: Annotated documents.
        metrics: Fresh metrics, which are updated.
        labels: The choice that was applied to the gold entities, and is applied to the predictions too.
        threshold: The lowest score to keep, in place of the model's own.
        has_seen: Which mentions were in the training data. By default the model's stages are asked.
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
        answers = _with_near_misses(predictor, gold, thresholds, needs_trace)
    else:
        answers = predictor.pipe(gold, threshold=threshold, trace=needs_trace)
    found = map(choice.apply, answers)
    if predictor.stages and not any(isinstance(metric, ByMeta) for metric in metrics):
        metrics = [*metrics, ByMeta()]
    metrics = _with_metrics_of_meta(metrics, predictor, has_seen, choice.rename)
    return score_documents(zip(counted(gold, "Predicting"), found, strict=True), metrics, apply_threshold)


def evaluate_given(
    predictor: Predictor, gold: Sequence[Document], metrics: Sequence[str], has_seen: HasSeen | None = None
) -> dict[str, Any]:
    """Score what the model says of the gold entities: their concepts, attributes and other ``meta``."""
    # A stage that says nothing must not be credited with the gold's own answers.
    bare = map(without_meta, gold)
    pairs = zip(counted(gold, "Predicting"), predictor.pipe(bare, given_entities=True), strict=True)
    named = [build(Metric, name) for name in dict.fromkeys(["by_meta", *metrics])]
    chosen = _with_metrics_of_meta(named, predictor, has_seen)
    # The spans are right by definition, and a figure that includes them would pass for a result.
    span_keys = {*ExactMatch().compute(), EndToEnd.key, ON_FOUND_SPANS, "unscored_predictions"}
    span_keys |= {REVIEWED_DOCUMENTS, DROPPED}
    scores = {key: value for key, value in score_documents(pairs, chosen).items() if key not in span_keys}
    if not scores and not metrics:
        raise NerkitError(
            "The gold entities have none of the concepts, attributes or other keys that the model writes in "
            "meta, so there is nothing to score. To see those, run 'nerkit predict --given-entities'."
        )
    return scores


def _with_metrics_of_meta(
    metrics: Sequence[Metric],
    predictor: Predictor,
    has_seen: HasSeen | None = None,
    rename: Mapping[str, str] | None = None,
) -> list[Metric]:
    """Add the metrics of concepts, attributes and status, and tell them what the model has learned."""
    has_seen = has_seen or _seen_by_stages(predictor, rename or {})
    metrics = with_concepts_and_attributes(metrics, has_seen, predictor.attribute_names)
    for metric in metrics:
        if isinstance(metric, Acceptance) and predictor.decision.promise:
            metric.criterion = predictor.decision.promise.criterion
            metric.min_precision = predictor.decision.promise.precision
    return metrics


def _seen_by_stages(predictor: Predictor, rename: Mapping[str, str]) -> HasSeen:
    def has_seen(entity: Entity) -> bool | None:
        # The entity has its new label, and a stage may know it only by the old one.
        labels = [entity.label, *(old for old, new in rename.items() if new == entity.label)]
        answers = {
            stage.has_seen(replace(entity, label=label)) for stage in predictor.stages for label in labels
        }
        return any(answers) if answers - {None} else None

    return has_seen


def evaluate_and_write(
    predictor: Predictor, gold: Sequence[Document], metrics: Sequence[Metric], run: RunFolder, split: str
) -> dict[str, Any]:
    """Like `evaluate`, in one pass that also keeps the candidates under the threshold for the report."""
    trace = any(metric.needs_trace for metric in metrics)
    thresholds = _thresholds(predictor)
    found = _with_near_misses(predictor, gold, thresholds, trace)
    pairs = list(zip(counted(gold, f"Predicting {split}"), found, strict=True))
    candidates = [replace(document, meta=truth.meta) for truth, document in pairs]
    # A run that is recovered may have written some of these already.
    write_documents(gold, run.gold(split), force=True)
    write_documents(candidates, run.candidates(split), force=True)
    write_documents(
        (above(document, thresholds) for document in candidates), run.predicted(split), force=True
    )
    metrics = _with_metrics_of_meta(with_average_precision(metrics), predictor)
    return score_documents(pairs, metrics, partial(above, thresholds=thresholds))


def _with_near_misses(
    predictor: Predictor, gold: Sequence[Document], thresholds: Thresholds, trace: bool
) -> Iterator[Document]:
    """The predictions together with the candidates under the thresholds."""
    lowest = min(CANDIDATE_FLOOR, *thresholds)
    found = replace(predictor, stages=()).pipe(gold, threshold=lowest, trace=trace)
    if not predictor.stages:
        yield from found
        return
    # A stage may look at an entity's neighbours, so it is shown only those that `predict` would show it.
    found, again = tee(found)
    described = predictor.after_decision(above(document, thresholds) for document in again)
    for chosen, document in zip(described, found, strict=True):
        # Of two equal entities, a document keeps the first.
        yield replace(chosen, entities=[*(chosen.entities or ()), *(document.entities or ())])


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
