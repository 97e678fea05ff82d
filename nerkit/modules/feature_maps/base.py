import torch
from torch import Tensor, nn

from nerkit.config import Component


class FeatureMaps(nn.Module, Component):
    """Layers of k-grams on which boundary regression proposes spans.

    Set ``output_dims``, the width of each layer, in ``__init__``, which may list ``input_dim``.
    """

    kind = "feature_maps"
    provided = ("input_dim",)
    output_dims: list[int]

    def forward(self, states: Tensor) -> list[Tensor]:
        """Layers 1, 2, ..., each (rows, tokens, its width).

        Position i of layer k may depend only on tokens i to i + k - 1. Positions that would run past the
        end of a row are never read.
        """
        raise NotImplementedError


def grams(states: Tensor, size: int) -> Tensor:
    """Each position's state joined to those of the next ``size - 1``."""
    padded = nn.functional.pad(states, (0, 0, 0, size - 1))
    return torch.cat([padded[:, shift : shift + states.shape[1]] for shift in range(size)], -1)
