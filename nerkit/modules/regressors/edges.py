from overrides import override
from torch import Tensor

from nerkit.config import Positive
from nerkit.modules.regressors.base import Regressor, WidthHeads


@Regressor.register("edges")
class EdgesRegressor(Regressor):
    """Shifts the left and the right edge, each by a share of the box's width.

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
        return (gold - boxes) / boxes.diff(dim=1)

    @override
    def decode(self, boxes: Tensor, offsets: Tensor) -> Tensor:
        return boxes + offsets * boxes.diff(dim=1)
