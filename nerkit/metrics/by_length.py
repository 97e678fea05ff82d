from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from annotated_types import MinLen
from overrides import override

from nerkit.config import Positive
from nerkit.data.document import Document
from nerkit.data.structure import Layout
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts, SliceMetric, count_slices
from nerkit.metrics.proposals import detected_span, proposed_spans


class _Banded(SliceMetric):
    def __init__(self, limits: Sequence[int]) -> None:
        self._limits = sorted(set(limits))
        lows = [1, *(limit + 1 for limit in self._limits)]
        bands = zip(lows, self._limits, strict=False)
        self._names = [*(f"{low}-{high}" if low < high else str(low) for low, high in bands), f"{lows[-1]}+"]
        self.totals = dict.fromkeys(self._names, Counts())

    def _band(self, length: int) -> list[str]:
        return [self._names[bisect_left(self._limits, length)]]


@Metric.register("by_length")
class ByLength(_Banded):
    """Exact match by the entity's length in tokens, not counting its gaps.

    Args:
        limits: The greatest length in each band but the last, which is open.
    """

    key = "by_length"

    def __init__(self, limits: Annotated[Sequence[Positive], MinLen(1)] = (6, 12)) -> None:
        super().__init__(limits)

    @override
    def count(self, gold: Document, predicted: Document) -> Mapping[str, Counts]:
        layout = Layout(gold)
        return count_slices(gold, predicted, lambda entity: self._band(layout.length(entity)))


@Metric.register("by_exact_length")
class ByExactLength(SliceMetric):
    """Exact match for each single length in tokens, as in table 4 of the boundary regression paper.

    For a model that proposes spans, ``proposed`` is the share of a length's gold that a proposal fitted
    before it moved. Where that is 0, regression alone found the entities.
    """

    key = "by_exact_length"
    needs_trace = True

    def __init__(self) -> None:
        super().__init__()
        self._proposed: Counter[str] = Counter()
        self._has_proposals = False

    @override
    def count(self, gold: Document, predicted: Document) -> Mapping[str, Counts]:
        layout = Layout(gold)
        if isinstance(trace := predicted.meta.get("trace"), dict) and (proposed := proposed_spans(trace)):
            self._has_proposals = True
            fitted = (entity for entity in gold.entities or () if detected_span(entity, trace) in proposed)
            self._proposed.update(str(layout.length(entity)) for entity in fitted)
        return count_slices(gold, predicted, lambda entity: [str(layout.length(entity))])

    @override
    def compute(self) -> dict[str, Any]:
        rows = {length: self.totals[length].scores() for length in sorted(self.totals, key=int)}
        for length, row in rows.items():
            if self._has_proposals and row["gold"]:
                row["proposed"] = self._proposed[length] / row["gold"]
        return {self.key: rows}


@Metric.register("by_sentence_length")
class BySentenceLength(_Banded):
    """Exact match by the length in tokens of the sentence in which the entity starts.

    Args:
        limits: The greatest length in each band but the last, which is open.
    """

    key = "by_sentence_length"

    def __init__(self, limits: Annotated[Sequence[Positive], MinLen(1)] = (63,)) -> None:
        super().__init__(limits)

    @override
    def count(self, gold: Document, predicted: Document) -> Mapping[str, Counts]:
        layout = Layout(gold)
        return count_slices(
            gold, predicted, lambda entity: self._band(layout.sentence_length(layout.sentence_of(entity)))
        )
