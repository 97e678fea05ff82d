from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.modules.feature_maps.base import FeatureMaps, grams
from nerkit.modules.layers.tracing import Traceable


@FeatureMaps.register("stacked")
class StackedMaps(FeatureMaps, Traceable):
    """Layer 1 is the tokens, and each further layer is a convolution of kernel 2 on the one below.

    Args:
        layers: How many layers there are.
        dim: The size of the vectors in the layers above the first.
    """

    def __init__(self, input_dim: int, layers: Positive = 2, dim: Positive = 256) -> None:
        super().__init__()
        self.output_dims = [input_dim] + [dim] * (layers - 1)
        self.kernels = nn.ModuleList(nn.Linear(2 * below, dim) for below in self.output_dims[:-1])

    @override
    def forward(self, states: Tensor) -> list[Tensor]:
        layers = [states]
        for kernel in self.kernels:
            pairs = grams(layers[-1], 2)  # (rows, tokens, 2 * the size of the layer below)
            layers.append(nn.functional.gelu(kernel(pairs)))  # (rows, tokens, dim)
        return layers
