from collections.abc import Sequence
from dataclasses import dataclass

from overrides import override

from nerkit.config import Fraction
from nerkit.modules.selectors.base import Selector
from nerkit.modules.selectors.suppression import iou, suppress
from nerkit.text.sentence import TokenEntity


@Selector.register("nms")
@dataclass(eq=False)
class NmsSelector(Selector):
    """Non-maximum suppression: drops an entity that overlaps a better one too much.

    Args:
        threshold: The lowest score that is kept. By default it is tuned on the validation data.
        max_iou: An overlap above this, in words, suppresses.
        across_labels: Whether entities with different labels suppress each other.
    """

    reads_near_misses = False
    reads_lone_candidates = False

    threshold: Fraction | None = None
    max_iou: Fraction = 0.65
    across_labels: bool = True

    @override
    def resolve(self, candidates: Sequence[TokenEntity]) -> Sequence[TokenEntity]:
        return suppress(candidates, self._penalty)

    def _penalty(self, best: TokenEntity, rival: TokenEntity) -> float:
        rivals = self.across_labels or best.label == rival.label
        return 0.0 if rivals and iou(best, rival) > self.max_iou else 1.0
