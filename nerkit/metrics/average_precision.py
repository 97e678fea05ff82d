from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from overrides import override

from nerkit.data.document import Document
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import ratio


class _Candidate(NamedTuple):
    score: float
    correct: bool
    discontinuous: bool


@Metric.register("average_precision")
class AveragePrecision(Metric):
    """The area under the curve of precision against recall, for all entities and for discontinuous ones.

    It judges how the candidates are ranked, whatever the threshold, and so is steadier than F1 on few
    entities. It reports nothing if a prediction has no score.

    Candidates are admitted from the highest score down to 0.02. Each gold entity counts with the precision at
    the moment that it is admitted, or with 0 if it never is. ``all`` is the mean over the gold, and
    ``discontinuous_only`` ranks the discontinuous candidates alone.
    """

    needs_candidates = True

    def __init__(self) -> None:
        self._candidates: list[_Candidate] = []
        self._gold_count = 0
        self._discontinuous_gold_count = 0
        self._all_scored = True

    @override
    def update(self, gold: Document, predicted: Document) -> None:
        expected = set(gold.entities or ())
        self._gold_count += len(expected)
        self._discontinuous_gold_count += sum(entity.discontinuous for entity in expected)
        for entity in predicted.entities or ():
            if entity.score is None:
                self._all_scored = False
            else:
                self._candidates.append(_Candidate(entity.score, entity in expected, entity.discontinuous))

    @override
    def compute(self) -> dict[str, Any]:
        if not self._all_scored:
            return {}
        scores = {"all": _average_precision(self._candidates, self._gold_count)}
        if self._discontinuous_gold_count:
            discontinuous = [candidate for candidate in self._candidates if candidate.discontinuous]
            scores["discontinuous_only"] = _average_precision(discontinuous, self._discontinuous_gold_count)
        return {"average_precision": scores}


def _average_precision(candidates: Sequence[_Candidate], gold_count: int) -> float:
    """The mean, over the gold, of the precision at the threshold that first admits it, or 0 if none does."""
    kept = 0
    correct = 0
    precision_sum = 0.0
    # No threshold can part candidates with the same score, so they are admitted together.
    for _, tied in groupby(sorted(candidates, reverse=True), key=lambda candidate: candidate.score):
        outcomes = [candidate.correct for candidate in tied]
        kept += len(outcomes)
        correct += sum(outcomes)
        precision_sum += sum(outcomes) * correct / kept
    return ratio(precision_sum, gold_count)
