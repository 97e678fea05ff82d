from nerkit.config import Positive
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.span_proposers.base import SpanProposer


@SpanProposer.register("series")
class SeriesProposer(SpanProposer, Traceable):
    """Widths that double: 1, 2, 4 and so on.

    Args:
        longest: No proposed width is greater than this.
    """

    def __init__(self, longest: Positive = 32) -> None:
        super().__init__()
        self.widths = [2**power for power in range(longest.bit_length())]
