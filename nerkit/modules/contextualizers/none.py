from overrides import override
from torch import Tensor

from nerkit.modules.contextualizers.base import Contextualizer
from nerkit.modules.layers.tracing import Traceable


@Contextualizer.register("none")
class NoContextualizer(Contextualizer, Traceable):
    """Passes the embeddings on as they are."""

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self.output_dim = input_dim

    @override
    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return states
