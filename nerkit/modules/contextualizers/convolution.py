from collections.abc import Sequence
from typing import Annotated

import torch
from annotated_types import MinLen
from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.modules.contextualizers.base import Contextualizer
from nerkit.modules.layers.convolution import MaskedConvolution
from nerkit.modules.layers.tracing import Traceable


@Contextualizer.register("convolution")
class ConvolutionContextualizer(Contextualizer, Traceable):
    """Convolutions of several kernel sizes, side by side (equation 3 of the S2F paper).

    Args:
        kernels: How many words each convolution sees.
        filters: The number of filters in each convolution.
    """

    def __init__(
        self,
        input_dim: int,
        kernels: Annotated[Sequence[Positive], MinLen(1)] = (3, 4, 5),
        filters: Positive = 200,
    ) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(MaskedConvolution(input_dim, filters, size) for size in kernels)
        self.output_dim = filters * len(kernels)

    @override
    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        by_kernel = [layer(states, mask) for layer in self.convolutions]  # (sentences, words, filters) each
        return nn.functional.gelu(torch.cat(by_kernel, -1))
