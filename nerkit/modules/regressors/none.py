from overrides import override
from torch import Tensor

from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.regressors.base import Regressor


@Regressor.register("none")
class NoRegressor(Regressor, Traceable):
    """Leaves each box where it is, so that only the proposed spans can be found."""

    moves = False

    @override
    def forward(self, features: Tensor, width: Tensor) -> Tensor:
        return features[:, :0]

    @override
    def encode(self, boxes: Tensor, gold: Tensor) -> Tensor:
        return boxes.new_zeros(len(boxes), 0)

    @override
    def decode(self, boxes: Tensor, offsets: Tensor) -> Tensor:
        return boxes
