from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.modules.feature_maps.base import FeatureMaps, grams
from nerkit.modules.layers.tracing import Traceable


@FeatureMaps.register("parallel")
class ParallelMaps(FeatureMaps, Traceable):
    """Layer 1 is the tokens, and layer k is a convolution of kernel k on them.

    Args:
        layers: How many layers there are.
        dim: The size of the vectors in the layers above the first.
    """

    def __init__(self, input_dim: int, layers: Positive = 1, dim: Positive = 256) -> None:
        super().__init__()
        self.kernels = nn.ModuleList(nn.Linear(size * input_dim, dim) for size in range(2, layers + 1))
        self.output_dims = [input_dim] + [dim] * (layers - 1)

    @override
    def forward(self, states: Tensor) -> list[Tensor]:
        layers = [states]
        for size, kernel in enumerate(self.kernels, start=2):
            k_grams = grams(states, size)  # (rows, tokens, size * input_dim)
            layers.append(nn.functional.gelu(kernel(k_grams)))  # (rows, tokens, dim)
        return layers
