from nerkit.config import Fraction
from nerkit.modules.selectors.base import Selector


@Selector.register("threshold")
class ThresholdSelector(Selector):
    """Keeps every candidate that reaches the threshold.

    Args:
        threshold: The lowest score that is kept. By default it is tuned on the validation data.
    """

    def __init__(self, threshold: Fraction | None = None) -> None:
        self.threshold = threshold
