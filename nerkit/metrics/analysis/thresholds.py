"""Precision against recall as the threshold moves."""

from bisect import bisect_left
from collections.abc import Iterable

from nerkit.data.document import Document
from nerkit.metrics.counts import Counts


def counts_by_threshold(pairs: Iterable[tuple[Document, Document]]) -> dict[float, Counts]:
    """What keeping the predictions that score at least each hundredth gives. Empty unless all have scores.

    It starts at the hundredth under the lowest score: nothing is known of what lower thresholds would add.
    """
    total, scores, right = 0, [], []
    for gold, predicted in pairs:
        entities = set(gold.entities or ())
        total += len(entities)
        for entity in predicted.entities or ():
            if entity.score is None or not 0 <= entity.score <= 1:
                return {}
            scores.append(entity.score)
            if entity in entities:
                right.append(entity.score)
    if not scores:
        return {}
    scores.sort()
    right.sort()
    return {
        cut: Counts(total, len(scores) - bisect_left(scores, cut), len(right) - bisect_left(right, cut))
        for step in range(101)
        if (step + 1) / 100 > scores[0] and (cut := step / 100) <= scores[-1]
    }
