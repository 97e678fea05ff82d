"""The report's scores by slice, with their intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nerkit.data.entity_meta import concepts_of
from nerkit.metrics.analysis.resampling import difference_intervals, f1_intervals, p_values
from nerkit.metrics.by_attribute import ByAttribute
from nerkit.metrics.by_length import ByLength, BySentenceLength
from nerkit.metrics.by_structure import ByStructure
from nerkit.metrics.counts import Counts
from nerkit.metrics.exact_match import ExactMatch
from nerkit.metrics.linking import EndToEnd
from nerkit.reporting.progress import counted
from nerkit.reporting.report.systems import System
from nerkit.reporting.scores import group_title, slice_title


@dataclass
class Row:
    """One slice. ``scores`` and ``intervals`` have an item for each system; the rest compare two."""

    group: str
    name: str
    scores: list[dict[str, Any]]
    intervals: list[list[float] | None]
    difference_interval: list[float] | None = None
    p: float | None = None


def score_rows(systems: Sequence[System], overall: Sequence[dict[str, Any]]) -> list[Row]:
    """The overall score first, then every slice that holds anything. ``overall`` has each system's scores."""
    metrics = [ExactMatch(), ByStructure(), ByLength(), BySentenceLength()]
    documents = len(systems[0].pairs)
    entities = (e for system in systems for pair in system.pairs for d in pair for e in d.entities or ())
    slices = [("by_label", label) for label in sorted({entity.label for entity in entities})]
    labels = len(slices)
    slices += [(metric.key, name) for metric in metrics for name in metric.totals]
    if attributes := sorted({name for scores in overall for name in scores.get(ByAttribute.key, ())}):
        metrics.append(ByAttribute())
        slices += [(ByAttribute.key, name) for name in attributes]
    columns = {key: column for column, key in enumerate(slices, 1)}
    if any(EndToEnd.key in scores for scores in overall):
        metrics.append(EndToEnd())
        slices.append((EndToEnd.key, "linked entities"))
        # It counts by label, and the labels that the gold links add up in one column.
        golds = (entity for gold, _ in systems[0].pairs for entity in gold.entities or ())
        columns |= {(EndToEnd.key, e.label): len(slices) for e in golds if concepts_of(e) is not None}

    counts = np.zeros((len(systems), documents, len(slices) + 1, 3))  # Gold, predicted, correct.
    for index, system in enumerate(systems):
        for number, (gold, predicted) in enumerate(counted(system.pairs, "Scoring")):
            for metric in metrics:
                for name, found in metric.count(gold, predicted).items():
                    if column := columns.get((metric.key, name)):
                        counts[index, number, column] += found.gold, found.predicted, found.correct
    counts[:, :, 0] = counts[:, :, 1 : labels + 1].sum(2)

    # A slice that only one document has gets no interval, since it would have a width of 0.
    spread = (counts.sum(3) > 0).sum(1) > 1
    intervals = [f1_intervals(own) for own in counts]
    titles = [("", "all (micro)"), *((group_title(key), slice_title(key, name)) for key, name in slices)]
    rows = [
        Row(
            group,
            name,
            [Counts(*map(int, own[:, column].sum(0))).scores() for own in counts],
            [
                own[column].tolist() if ok else None
                for own, ok in zip(intervals, spread[:, column], strict=True)
            ],
        )
        for column, (group, name) in enumerate(titles)
    ]
    if len(systems) == 2:
        for row, interval, p in zip(rows, difference_intervals(*counts), p_values(*counts), strict=True):
            if all(row.intervals):
                row.difference_interval, row.p = interval.tolist(), float(p)
    return [row for column, row in enumerate(rows) if column == 0 or counts[:, :, column].any()]
