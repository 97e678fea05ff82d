from overrides import override
from torch import Tensor

from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.regressors.base import Regressor
from nerkit.modules.regressors.heads import MlpRegressor


@Regressor.register("edges")
class EdgesRegressor(MlpRegressor, Traceable):
    """Shifts the left and the right edge, each by a share of the box's width.

    Args:
        hidden: The size of each MLP's hidden layer.
    """

    @override
    def encode(self, boxes: Tensor, gold: Tensor) -> Tensor:
        box_width = boxes.diff(dim=1)  # (boxes, 1)
        return (gold - boxes) / box_width

    @override
    def decode(self, boxes: Tensor, offsets: Tensor) -> Tensor:
        box_width = boxes.diff(dim=1)  # (boxes, 1)
        return boxes + offsets * box_width
