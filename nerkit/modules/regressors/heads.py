"""The network that the built-in regressors share."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.regressors.base import Regressor

# Boxes that are wider than this share one vector.
_EMBEDDED_WIDTHS = 64
# An embedding starts with a variance of 1, which would drown the span's own vector.
_WIDTH_VECTOR_SCALE = 0.2


class WidthHeads(nn.Module, Traceable):
    """Predicts two offsets for each box, with an MLP for each width, as the paper does (section 3.3).

    Args:
        input_dim: The size of a box's vector.
        hidden: The size of each MLP's hidden layer.
        widths: The widths that boxes have. With None they may be any, and one MLP serves all: a learned
            vector for the box's width is added to its input.
    """

    head_widths: Tensor

    def __init__(self, input_dim: int, hidden: int, widths: Sequence[int] | None) -> None:
        super().__init__()
        sorted_widths = torch.tensor(sorted(widths or ()), dtype=torch.long)
        self.register_buffer("head_widths", sorted_widths, persistent=False)
        # The vectors by which the one MLP is told the width. Saved models hold them under this name.
        self.told = None if widths else nn.Embedding(_EMBEDDED_WIDTHS, input_dim)
        self.heads = nn.ModuleList()
        for _ in range(len(widths) if widths else 1):
            output = nn.Linear(hidden, 2)
            # Boxes start out staying where they are.
            output.weight.data *= 0.1
            output.bias.data.zero_()
            self.heads.append(nn.Sequential(nn.Linear(input_dim, hidden), nn.GELU(), output))

    def forward(self, features: Tensor, width: Tensor) -> Tensor:
        """(boxes, 2), from the boxes' (boxes, input_dim) vectors and their (boxes,) widths."""
        if self.told is not None:
            width_vectors = self.told(width.clamp(max=_EMBEDDED_WIDTHS) - 1)  # (boxes, input_dim)
            return self.heads[0](features + _WIDTH_VECTOR_SCALE * width_vectors).float()

        # Sort the boxes by width, give each MLP its own stretch of them, and undo the sorting.
        sorted_width, order = width.sort(stable=True)
        stretch_ends = torch.searchsorted(sorted_width, self.head_widths, right=True)  # (heads,)
        stretch_sizes = stretch_ends.diff(prepend=stretch_ends.new_zeros(1)).tolist()  # Host sync.
        stretches = features.index_select(0, order).split(stretch_sizes)
        offsets = torch.cat([head(stretch) for head, stretch in zip(self.heads, stretches, strict=True)])
        return offsets.index_select(0, order.argsort()).float()

    @override
    def traceable_form(self) -> dict[str, Callable[..., Tensor]]:
        widths = self.head_widths.tolist()
        return {"forward": partial(self._head_by_head, widths)} if widths else {}

    def _head_by_head(self, widths: list[int], features: Tensor, width: Tensor) -> Tensor:
        """What `forward` gives, without bringing any size to the host."""
        offsets = torch.zeros_like(features[:, :2])  # (boxes, 2)
        for own_width, head in zip(widths, self.heads, strict=True):
            index = (width == own_width).nonzero()[:, 0]
            offsets = offsets.index_put([index], head(features.index_select(0, index)))
        return offsets


class MlpRegressor(Regressor):
    """Predicts two offsets with `WidthHeads`. A subclass says what they mean."""

    def __init__(self, input_dim: int, widths: list[int] | None, hidden: Positive = 64) -> None:
        super().__init__()
        self.heads = WidthHeads(input_dim, hidden, widths)

    @override
    def forward(self, features: Tensor, width: Tensor) -> Tensor:
        return self.heads(features, width)
