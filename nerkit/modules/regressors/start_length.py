import torch
from overrides import override
from torch import Tensor

from nerkit.config import Positive
from nerkit.modules.regressors.base import Regressor, WidthHeads


@Regressor.register("start_length")
class StartLengthRegressor(Regressor):
    """The paper's offsets: the start's shift over the entity's length, and the log of the ratio of lengths.

    Args:
        hidden: The width of each MLP's hidden layer.
    """

    def __init__(self, input_dim: int, widths: list[int] | None, hidden: Positive = 64) -> None:
        super().__init__()
        self.heads = WidthHeads(input_dim, hidden, widths)

    @override
    def forward(self, features: Tensor, width: Tensor) -> Tensor:
        return self.heads(features, width)

    @override
    def encode(self, boxes: Tensor, gold: Tensor) -> Tensor:
        length = gold[:, 1] - gold[:, 0]
        return torch.stack(
            [(gold[:, 0] - boxes[:, 0]) / length, (length / (boxes[:, 1] - boxes[:, 0])).log()], 1
        )

    @override
    def decode(self, boxes: Tensor, offsets: Tensor) -> Tensor:
        length = (boxes[:, 1] - boxes[:, 0]) * offsets[:, 1].clamp(max=20).exp()
        start = boxes[:, 0] + offsets[:, 0] * length
        return torch.stack([start, start + length], 1)
