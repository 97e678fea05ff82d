from collections.abc import Mapping
from typing import Any

from overrides import override

from nerkit.data.document import Document
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts, SliceMetric, count_slices, ratio


@Metric.register("exact_match")
class ExactMatch(SliceMetric):
    """Precision, recall and F1 when label and fragments must all be right: micro, macro and by label."""

    key = "by_label"

    @override
    def count(self, gold: Document, predicted: Document) -> Mapping[str, Counts]:
        return count_slices(gold, predicted, lambda entity: [entity.label])

    @override
    def compute(self) -> dict[str, Any]:
        labels = {label: self.totals[label].scores() for label in sorted(self.totals)}
        macro = {
            name: ratio(sum(scores[name] for scores in labels.values()), len(labels))
            for name in ("precision", "recall", "f1")
        }
        return {**sum(self.totals.values(), Counts()).scores(), "macro": macro, self.key: labels}
