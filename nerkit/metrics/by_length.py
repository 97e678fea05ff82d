from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Annotated

from annotated_types import MinLen
from overrides import override

from nerkit.config import Positive
from nerkit.data.document import Document
from nerkit.data.structure import Layout
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts, SliceMetric, count_slices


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
