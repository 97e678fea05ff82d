from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn

from nerkit.config import Component


class Regressor(nn.Module, Component):
    """Moves a proposed span towards an entity. Each feature map has its own regressor.

    A box is a float32 ``(start, end)`` in tokens. ``__init__`` may list ``input_dim``, the width of a span's
    vector, and ``widths``: those of all proposals, or None if they may be any.
    """

    kind = "regressor"
    provided = ("input_dim", "widths")
    moves: ClassVar[bool] = True

    def forward(self, features: Tensor, width: Tensor) -> Tensor:
        """The offsets, (spans, any number), from (spans, input_dim) and each span's width in tokens."""
        raise NotImplementedError

    def encode(self, boxes: Tensor, gold: Tensor) -> Tensor:
        """The offsets that would move each of (spans, 2) boxes onto its gold box."""
        raise NotImplementedError

    def decode(self, boxes: Tensor, offsets: Tensor) -> Tensor:
        """The inverse of `encode`: (spans, 2) moved boxes, which the detector rounds and clips."""
        raise NotImplementedError


class WidthHeads(nn.Module):
    """Two numbers from an MLP for each width, or with no list of widths from one that is told the width."""

    _TOLD = 64

    def __init__(self, input_dim: int, hidden: int, widths: Sequence[int] | None) -> None:
        super().__init__()
        self.widths = sorted(widths or ())
        self.told = None if widths else nn.Embedding(self._TOLD, input_dim)
        self.heads = nn.ModuleList()
        for _ in self.widths or range(1):
            output = nn.Linear(hidden, 2)
            # Boxes start out staying where they are.
            output.weight.data *= 0.1
            output.bias.data.zero_()
            self.heads.append(nn.Sequential(nn.Linear(input_dim, hidden), nn.GELU(), output))

    def forward(self, features: Tensor, width: Tensor) -> Tensor:
        if self.told is not None:
            return self.heads[0](features + 0.2 * self.told(width.clamp(max=self._TOLD) - 1)).float()
        which = torch.searchsorted(torch.tensor(self.widths, device=width.device), width)
        order = which.argsort(stable=True)
        groups = features.index_select(0, order).split(which.bincount(minlength=len(self.heads)).tolist())
        offsets = torch.cat([head(group) for head, group in zip(self.heads, groups, strict=True)])
        return offsets.index_select(0, order.argsort()).float()
