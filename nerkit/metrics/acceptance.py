from collections import Counter, defaultdict
from typing import Any

from overrides import override

from nerkit.data.document import Document
from nerkit.data.io.cells import STATUS, STATUSES
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import ratio
from nerkit.metrics.criterion import EXACT


@Metric.register("acceptance")
class Acceptance(Metric):
    """The share of the predictions whose ``status`` is ``accept``, and the precision of those.

    It reports nothing unless the predictions have a status.
    """

    def __init__(self) -> None:
        # A model that promises a precision says which, and what counts as right.
        self.criterion = EXACT
        self.min_precision: float | None = None
        self._by_label: dict[str, Counter[str]] = defaultdict(Counter)

    @override
    def update(self, gold: Document, predicted: Document) -> None:
        with_status = [entity for entity in predicted.entities or () if entity.meta.get(STATUS) in STATUSES]
        right = self.criterion.right(gold, predicted) if with_status else set()
        # A gold entity outside the annotated part could only ever count as right.
        for entity in filter(gold.covers, with_status):
            is_accepted = entity.meta[STATUS] == "accept"
            counts = {"predicted": 1, "accepted": is_accepted, "correct": is_accepted and entity in right}
            self._by_label[entity.label].update({key: int(count) for key, count in counts.items()})

    @override
    def compute(self) -> dict[str, Any]:
        if not self._by_label:
            return {}
        by_label = {label: acceptance(**self._by_label[label]) for label in sorted(self._by_label)}
        overall = acceptance(**sum(self._by_label.values(), Counter()))
        terms = {"min_precision": self.min_precision, "criterion": str(self.criterion)}
        return {"acceptance": {**terms, **overall, "by_label": by_label}}


def acceptance(predicted: int = 0, accepted: int = 0, correct: int = 0) -> dict[str, Any]:
    """The counts, with the ``share`` that is accepted and the ``precision`` of that."""
    counts = {"predicted": predicted, "accepted": accepted, "correct": correct}
    return counts | {"share": ratio(accepted, predicted), "precision": ratio(correct, accepted)}
