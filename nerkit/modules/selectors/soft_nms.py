import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Gt
from overrides import override

from nerkit.config import Fraction
from nerkit.modules.selectors.base import Selector
from nerkit.modules.selectors.suppression import iou, suppress
from nerkit.text.sentence import TokenEntity


@Selector.register("soft_nms")
@dataclass(eq=False)
class SoftNmsSelector(Selector):
    """Soft non-maximum suppression: lowers an entity's score for each better one that it overlaps.

    Args:
        threshold: The lowest score that is kept. By default it is tuned on the validation data.
        sigma: A score is multiplied by exp(-IoU² / sigma).
        across_labels: Whether entities with different labels suppress each other.
    """

    reads_near_misses = False
    reads_lone_candidates = False

    threshold: Fraction | None = None
    sigma: Annotated[float, Gt(0)] = 0.5
    across_labels: bool = True

    @override
    def resolve(self, candidates: Sequence[TokenEntity]) -> Sequence[TokenEntity]:
        return suppress(candidates, self._penalty)

    def _penalty(self, best: TokenEntity, rival: TokenEntity) -> float:
        rivals = self.across_labels or best.label == rival.label
        return math.exp(-(iou(best, rival) ** 2) / self.sigma) if rivals else 1.0
