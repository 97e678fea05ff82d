"""Making a `Promise` from a model's predictions on annotated documents."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nerkit.data.document import Document
from nerkit.decision.precision_tests import Cuts, fewest_entities
from nerkit.decision.promise import Promise
from nerkit.metrics.acceptance import acceptance
from nerkit.metrics.criterion import Criterion
from nerkit.runs.fingerprints import comparable_text

logger = logging.getLogger(__name__)

_FEWEST_FOR_AN_ESTIMATE = 10


class Judged(NamedTuple):
    """A predicted entity: its `Promise.rank`, whether it is right, and the number of its document."""

    rank: float
    right: bool
    document: int


def judge(
    gold: Sequence[Document], predicted: Sequence[Document], promise: Promise
) -> dict[str, list[Judged]]:
    """For each label, the predictions that the gold can judge. Copies of a text count as one document."""
    by_label: dict[str, list[Judged]] = defaultdict(list)
    numbers: dict[str, int] = {}
    without_verdict = 0
    for truth, answer in zip(gold, predicted, strict=True):
        number = numbers.setdefault(comparable_text(truth), len(numbers))
        right = promise.criterion.right(truth, answer)
        for entity in answer.entities or ():
            if truth.covers(entity):
                by_label[entity.label].append(Judged(promise.rank(entity), entity in right, number))
            elif truth.annotated_only and truth.annotated_only.stretches == ():
                # A reviewer may have ticked what was right and passed over the rest.
                by_label[entity.label].append(Judged(promise.rank(entity), False, number))
                without_verdict += 1
    if without_verdict:
        logger.warning(
            "%s prediction(s) have no verdict, and count as wrong for the promise. To have more accepted, "
            "give a verdict on every row of a random sample of documents, and delete all other rows.",
            f"{without_verdict:,}",
        )
    return by_label


def make_promise(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    labels: Sequence[str],
    precision: float,
    criterion: Criterion,
    lowest: float,
) -> tuple[Promise, dict[str, Any]]:
    """The promise that the data supports, and what it accepts there.

    Args:
        gold: Annotated documents that the model did not learn.
        predicted: The model's answer on each.
        labels: The model's labels.
        precision: What to promise.
        criterion: What counts as right.
        lowest: The score from which ``predicted`` is complete. Nothing under it is accepted.
    """
    promise = Promise(precision, {}, criterion)
    judged = judge(gold, predicted, promise)
    thresholds, rows = {}, {}
    for label in labels:
        own = judged.get(label, [])
        threshold, more_documents = label_threshold(own, precision, lowest, len(gold))
        accepted = [entity for entity in own if threshold is not None and entity.rank >= threshold]
        correct = sum(entity.right for entity in accepted)
        rows[label] = {"threshold": threshold, **acceptance(len(own), len(accepted), correct)}
        if threshold is None:
            rows[label]["more_documents"] = more_documents
        else:
            thresholds[label] = threshold
    totals = [sum(row[key] for row in rows.values()) for key in ("predicted", "accepted", "correct")]
    report = {
        "min_precision": precision,
        "criterion": str(criterion),
        **acceptance(*totals),
        "by_label": rows,
    }
    report["fewest_entities"] = fewest_entities(precision)
    return replace(promise, thresholds=thresholds), report


def label_threshold(
    judged: Sequence[Judged], precision: float, lowest: float, document_count: int
) -> tuple[float | None, int | None]:
    """One label's threshold. If it has none, about how many more documents would give one, if any would."""
    eligible = [entity for entity in judged if entity.rank >= lowest]
    if not eligible:
        return None, None
    cuts = Cuts.of(*map(np.array, zip(*eligible, strict=True)))
    position = cuts.lowest_passing(precision)
    if position is None:
        # A few predictions say little of the precision, and so of how much data it would take.
        times = cuts.times_needed(precision) if len(eligible) >= _FEWEST_FOR_AN_ESTIMATE else None
        return None, None if times is None else _roughly((times - 1) * document_count)
    # The last cut has all that reaches the model's threshold, and so holds for that threshold itself.
    return lowest if position == len(cuts.thresholds) - 1 else float(cuts.thresholds[position]), None


def _roughly(count: float) -> int:
    """Rounded up to one significant digit, since it is no more exact than that."""
    unit = 10 ** max(0, math.floor(math.log10(count)))
    return int(math.ceil(count / unit) * unit)
