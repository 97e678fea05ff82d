from collections.abc import Sequence

from overrides import override

from nerkit.modules.selectors.base import Selector
from nerkit.modules.selectors.suppression import suppress
from nerkit.modules.selectors.threshold import ThresholdSelector
from nerkit.text.sentence import TokenEntity


@Selector.register("flat")
class FlatSelector(ThresholdSelector):
    """Of entities that overlap, keeps the best. Those joined by a shared fragment all stay.

    Args:
        threshold: The lowest score that is kept. By default it is tuned on the validation data.
    """

    reads_near_misses = False
    reads_lone_candidates = False

    @override
    def resolve(self, candidates: Sequence[TokenEntity]) -> Sequence[TokenEntity]:
        return suppress(candidates, lambda best, rival: 0.0)
