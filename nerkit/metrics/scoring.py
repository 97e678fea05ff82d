"""Running metrics over pairs of gold and predicted documents."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from nerkit.config.building import build
from nerkit.data.document import Document
from nerkit.data.unanswered import DROPPED, UNANSWERED, dropped_from, unanswered_in
from nerkit.errors import NerkitError
from nerkit.metrics.acceptance import Acceptance
from nerkit.metrics.base import Metric
from nerkit.metrics.by_attribute import ByAttribute
from nerkit.metrics.exact_match import ExactMatch
from nerkit.metrics.linking import EndToEnd, HasSeen, Linking

STANDARD = ("exact_match", "by_structure", "by_length", "by_sentence_length", "overlap_match", "calibration")

REVIEWED_DOCUMENTS = "reviewed_documents"
NO_RECALL = (
    "A reviewer's verdicts cannot measure recall or F1, since nobody looked for what was missed. Precision "
    "is over the predictions that have a verdict. For recall, score fully annotated documents alone."
)
_RESTS_ON_RECALL = re.compile("recall|f1|average_precision")


def standard_metrics(extra: Iterable[str] = ()) -> list[Metric]:
    """Fresh metrics with their default arguments: the standard ones, then those named in ``extra``."""
    return [build(Metric, name) for name in dict.fromkeys([*STANDARD, *extra])]


def with_concepts_and_attributes(
    metrics: Sequence[Metric], has_seen: HasSeen | None = None, attribute_names: Iterable[str] = ()
) -> list[Metric]:
    """Add the metrics of concepts, attributes and status, which report nothing on data that has none.

    They are not in `STANDARD`, since a new default in a config would stop older runs from being recovered.
    """
    metrics = list(metrics)
    for kind in (Linking, EndToEnd, ByAttribute, Acceptance):
        if not any(isinstance(metric, kind) for metric in metrics):
            metrics.append(kind())
    for metric in metrics:
        if isinstance(metric, Linking) and has_seen is not None:
            metric.has_seen = has_seen
        if isinstance(metric, ByAttribute):
            metric.predicted_names.update(attribute_names)
    return metrics


def score_documents(
    pairs: Iterable[tuple[Document, Document]],
    metrics: Sequence[Metric] | None = None,
    apply_threshold: Callable[[Document], Document] | None = None,
) -> dict[str, Any]:
    """The merged results of exact match and the other metrics.

    If any gold document is partly annotated, ``unscored_predictions`` counts what `scorable` left out.
    If any has only a reviewer's verdicts, ``reviewed_documents`` counts those. Recall and F1 then only say
    how far the predictions agree with the verdicts, so show a user `without_false_recall`.
    A language model's ``unanswered_documents`` and ``dropped_quotes`` are counted too. The gold entities in a
    part with no answer count as missed.

    Args:
        pairs: Each gold document with its prediction.
        metrics: Fresh metrics, which are updated. By default, the standard ones.
        apply_threshold: If the predictions also hold candidates under the threshold, this removes those.
            Only a metric that `needs_candidates` then sees them.
    """
    metrics = standard_metrics() if metrics is None else list(metrics)
    if not any(isinstance(metric, ExactMatch) for metric in metrics):
        metrics.insert(0, ExactMatch())
    unscored = []
    reviewed_count = 0
    shortfalls: Counter[str] = Counter()
    for number, (gold, predicted) in enumerate(pairs, 1):
        if gold.entities is None:
            name = f"number {number}" if gold.id is None else repr(gold.id)
            raise NerkitError(
                f"Gold document {name} is not annotated, so there is nothing to score against. "
                'Give annotated data; in jsonl, a text with nothing in it has "entities": [].'
            )
        reviewed_count += gold.has_only_verdicts
        if DROPPED in predicted.meta or UNANSWERED in predicted.meta:
            shortfalls["unanswered_documents"] += bool(unanswered_in(predicted))
            shortfalls[DROPPED] += dropped_from(predicted)
        if predicted.entities is None:
            predicted = replace(predicted, entities=[])
        chosen = predicted if apply_threshold is None else apply_threshold(predicted)
        if gold.annotated_only is not None:
            found_count = len(chosen.entities or ())
            predicted, chosen = scorable(gold, predicted), scorable(gold, chosen)
            unscored.append(found_count - len(chosen.entities or ()))
        for metric in metrics:
            metric.update(gold, predicted if metric.needs_candidates else chosen)
    scores: dict[str, Any] = {}
    for metric in metrics:
        for key, value in metric.compute().items():
            if scores.setdefault(key, value) is not value and scores[key] != value:
                raise NerkitError(
                    f"The metric {type(metric).__name__} reports '{key}', and so does another. "
                    "Have it use a key of its own, or list only one of them."
                )
    if unscored:
        scores["unscored_predictions"] = sum(unscored)
    if reviewed_count:
        scores[REVIEWED_DOCUMENTS] = reviewed_count
    return {**scores, **shortfalls}


def without_false_recall(scores: dict[str, Any]) -> dict[str, Any]:
    """The scores, with None for all that rests on recall if any gold document has only verdicts.

    The entities that a model missed were never shown to the reviewer, so its recall would seem perfect.
    """
    return _recall_emptied(scores) if scores.get(REVIEWED_DOCUMENTS) else scores


def _recall_emptied(scores: dict[str, Any]) -> dict[str, Any]:
    emptied: dict[str, Any] = {}
    for key, value in scores.items():
        # A label may have any name, so only the key of a single figure is taken for a measure's.
        if isinstance(value, dict) and key != "average_precision":
            emptied[key] = _recall_emptied(value)
        else:
            emptied[key] = None if _RESTS_ON_RECALL.search(str(key)) else value
    return emptied


def scorable(gold: Document, predicted: Document) -> Document:
    """``predicted`` with only the entities that ``gold`` shows to be right or wrong."""
    if gold.annotated_only is None:
        return predicted
    marked = set(gold.entities or ())
    return replace(predicted, entities=[e for e in predicted.entities or () if e in marked or gold.covers(e)])
