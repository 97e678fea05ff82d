"""Precision against recall as the threshold moves."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from nerkit.data.document import Document
from nerkit.metrics.counts import Counts


def counts_by_threshold(pairs: Iterable[tuple[Document, Document]]) -> dict[float, Counts]:
    """The counts at each hundredth, for pairs of gold and predicted. Empty unless all have scores.

    It starts at the hundredth under the lowest score: nothing is known of what lower thresholds would add.
    """
    gold_count = 0
    scores, right_scores = [], []
    for gold, predicted in pairs:
        gold_entities = set(gold.entities or ())
        gold_count += len(gold_entities)
        for entity in predicted.entities or ():
            if entity.score is None or not 0 <= entity.score <= 1:
                return {}
            scores.append(entity.score)
            if entity in gold_entities:
                right_scores.append(entity.score)
    scores.sort()
    right_scores.sort()
    return {
        step / 100: Counts(gold_count, _at_least(step / 100, scores), _at_least(step / 100, right_scores))
        for step in range(101)
        if scores and (step + 1) / 100 > scores[0] and step / 100 <= scores[-1]
    }


def _at_least(threshold: float, ascending: Sequence[float]) -> int:
    return len(ascending) - bisect_left(ascending, threshold)
