from collections.abc import Sequence

from overrides import override

from nerkit.modules.selectors.base import Selector
from nerkit.modules.selectors.suppression import suppress
from nerkit.modules.selectors.threshold import ThresholdSelector
from nerkit.text.sentence import TokenEntity


@Selector.register("no_crossing")
class NoCrossingSelector(ThresholdSelector):
    """Of two continuous entities that overlap with neither inside the other, keeps the better.

    Args:
        threshold: The lowest score that is kept. By default it is tuned on the validation data.
    """

    reads_near_misses = False
    reads_lone_candidates = False

    @override
    def resolve(self, candidates: Sequence[TokenEntity]) -> Sequence[TokenEntity]:
        return suppress(candidates, _penalty)


def _penalty(best: TokenEntity, rival: TokenEntity) -> float:
    continuous = len(best.fragments) == len(rival.fragments) == 1
    return 0.0 if continuous and (best.start - rival.start) * (best.end - rival.end) > 0 else 1.0
