from nerkit.config import Count, Positive
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.span_proposers.base import SpanProposer


@SpanProposer.register("interval")
class IntervalProposer(SpanProposer, Traceable):
    """Evenly spaced widths: 1, 2 + skip, 3 + 2 skip and so on.

    Args:
        skip: The widths left out between two that are proposed.
        longest: The greatest width to propose. By default, it is that of the longest training fragment.
    """

    def __init__(self, vocabulary: Vocabulary, skip: Count = 1, longest: Positive | None = None) -> None:
        super().__init__()
        self.widths = list(range(1, (longest or vocabulary.longest) + 1, skip + 1))
