from collections import deque
from typing import Any

from overrides import override

from nerkit.data.document import Document
from nerkit.data.structure import overlapping_pairs
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts


@Metric.register("overlap_match")
class OverlapMatch(Metric):
    """Relaxed matching: the same label and a shared character, each entity matched at most once."""

    def __init__(self) -> None:
        self._counts = Counts()

    @override
    def update(self, gold: Document, predicted: Document) -> None:
        expected, found = gold.entities or [], predicted.entities or []
        pairs = {(i, j) for i, j in overlapping_pairs(expected, found) if expected[i].label == found[j].label}
        self._counts += Counts(len(expected), len(found), _largest_matching(pairs))

    @override
    def compute(self) -> dict[str, Any]:
        return {"overlap_match": self._counts.scores()}


def _largest_matching(pairs: set[tuple[int, int]]) -> int:
    """The most (gold, predicted) pairs in which no entity is used twice.

    scipy has this too, but would add half again to the size of the standalone install.
    """
    candidates: dict[int, list[int]] = {}
    for gold, predicted in sorted(pairs):
        candidates.setdefault(gold, []).append(predicted)
    gold_of: dict[int, int] = {}
    predicted_of: dict[int, int] = {}
    for unmatched in candidates:
        predicted_at_end, reached_from = _path_to_a_free_prediction(unmatched, candidates, gold_of)
        # Each gold entity on the path gives its partner up for the next one.
        while predicted_at_end is not None:
            gold = reached_from[predicted_at_end]
            given_up = predicted_of.get(gold)
            gold_of[predicted_at_end], predicted_of[gold] = gold, predicted_at_end
            predicted_at_end = given_up
    return len(gold_of)


def _path_to_a_free_prediction(
    start: int, candidates: dict[int, list[int]], gold_of: dict[int, int]
) -> tuple[int | None, dict[int, int]]:
    """Search breadth first. Return the free prediction, if any, and the gold entity that led to each one."""
    reached_from: dict[int, int] = {}
    waiting = deque([start])
    while waiting:
        gold = waiting.popleft()
        for predicted in candidates[gold]:
            if predicted not in reached_from:
                reached_from[predicted] = gold
                if predicted not in gold_of:
                    return predicted, reached_from
                waiting.append(gold_of[predicted])
    return None, reached_from
