from collections.abc import Sequence
from typing import Annotated

from annotated_types import MinLen

from nerkit.config import Positive
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.span_proposers.base import SpanProposer


@SpanProposer.register("listed")
class ListedProposer(SpanProposer, Traceable):
    """Proposes the widths that you list.

    Args:
        widths: The widths, counted in positions of the feature map.
    """

    def __init__(self, widths: Annotated[Sequence[Positive], MinLen(1)]) -> None:
        super().__init__()
        self.widths = sorted(set(widths))
