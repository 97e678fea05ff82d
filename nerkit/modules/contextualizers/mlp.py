from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.modules.contextualizers.base import Contextualizer
from nerkit.modules.layers.tracing import Traceable


@Contextualizer.register("mlp")
class MlpContextualizer(Contextualizer, Traceable):
    """One dense layer on each word alone.

    Args:
        dim: The size of the states.
    """

    def __init__(self, input_dim: int, dim: Positive = 600) -> None:
        super().__init__()
        self.layer = nn.Sequential(nn.Linear(input_dim, dim), nn.GELU())
        self.output_dim = dim

    @override
    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return self.layer(states)
