from nerkit.config import Positive
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.span_proposers.base import SpanProposer


@SpanProposer.register("exhaustive")
class ExhaustiveProposer(SpanProposer, Traceable):
    """Proposes every width.

    Args:
        longest: The greatest width to propose. By default, it is that of the longest training fragment.
    """

    def __init__(self, vocabulary: Vocabulary, longest: Positive | None = None) -> None:
        super().__init__()
        self.widths = list(range(1, (longest or vocabulary.longest) + 1))
