from typing import Any

from overrides import override

from nerkit.config import Positive
from nerkit.data.document import Document
from nerkit.metrics.base import Metric


@Metric.register("calibration")
class Calibration(Metric):
    """The expected calibration error: how far predictions' scores are from how often they are right.

    Only predictions with a score from 0 to 1 count. When there are none, it reports nothing.
    It covers only what was predicted, so it changes with the threshold.

    Args:
        bins: How many equal ranges the scores are sorted into.
    """

    def __init__(self, bins: Positive = 10) -> None:
        self._counts, self._correct, self._scores = [0] * bins, [0] * bins, [0.0] * bins

    @override
    def update(self, gold: Document, predicted: Document) -> None:
        right, bins = set(gold.entities or ()), len(self._counts)
        for entity in predicted.entities or ():
            if entity.score is not None and 0 <= entity.score <= 1:
                index = min(int(entity.score * bins), bins - 1)
                self._counts[index] += 1
                self._correct[index] += entity in right
                self._scores[index] += entity.score

    @override
    def compute(self) -> dict[str, Any]:
        if not (total := sum(self._counts)):
            return {}
        bins = [
            {"mean_score": scores / count, "precision": correct / count, "predicted": count}
            for count, correct, scores in zip(self._counts, self._correct, self._scores, strict=True)
            if count
        ]
        error = sum(abs(row["mean_score"] - row["precision"]) * row["predicted"] for row in bins) / total
        return {"calibration": {"error": error, "predicted": total, "bins": bins}}
