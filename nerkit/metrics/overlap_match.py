from typing import Any

from overrides import override

from nerkit.data.document import Document
from nerkit.data.structure import overlapping_fragments
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts


@Metric.register("overlap_match")
class OverlapMatch(Metric):
    """Relaxed matching: the same label and a shared character, each entity matched at most once."""

    def __init__(self) -> None:
        self._counts = Counts()

    @override
    def update(self, gold: Document, predicted: Document) -> None:
        entities = [*(gold.entities or ()), *(predicted.entities or ())]
        split = len(gold.entities or ())
        pairs = {
            (min(i, j), max(i, j) - split)
            for (i, _), (j, _) in overlapping_fragments(entities)
            if (i < split) != (j < split) and entities[i].label == entities[j].label
        }
        self._counts += Counts(split, len(entities) - split, _largest_matching(pairs))

    @override
    def compute(self) -> dict[str, Any]:
        return {"overlap_match": self._counts.scores()}


def _largest_matching(pairs: set[tuple[int, int]]) -> int:
    rows, columns = [row for row, _ in pairs], [column for _, column in pairs]
    if len(pairs) in (len(set(rows)), len(set(columns))):
        # One side has no choice to make, so every entity of the other that has a partner gets one.
        return min(len(set(rows)), len(set(columns)))
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import maximum_bipartite_matching

    return int((maximum_bipartite_matching(csr_matrix(([1] * len(pairs), (rows, columns)))) >= 0).sum())
