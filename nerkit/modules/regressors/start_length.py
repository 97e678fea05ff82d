import torch
from overrides import override
from torch import Tensor

from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.regressors.base import Regressor
from nerkit.modules.regressors.heads import MlpRegressor

# Keeps the exponential finite. The detector clips the box to its row anyway.
_MAX_LOG_STRETCH = 20


@Regressor.register("start_length")
class StartLengthRegressor(MlpRegressor, Traceable):
    """The paper's offsets: the start's shift over the entity's length, and the log of the ratio of lengths.

    Args:
        hidden: The size of each MLP's hidden layer.
    """

    @override
    def encode(self, boxes: Tensor, gold: Tensor) -> Tensor:
        # Section 3.3 of the paper, where these are the position offset and the shape offset.
        box_start, box_end = boxes.unbind(1)  # (boxes,) each
        gold_start, gold_end = gold.unbind(1)
        gold_width = gold_end - gold_start
        shift = (gold_start - box_start) / gold_width
        log_stretch = (gold_width / (box_end - box_start)).log()
        return torch.stack([shift, log_stretch], 1)

    @override
    def decode(self, boxes: Tensor, offsets: Tensor) -> Tensor:
        box_start, box_end = boxes.unbind(1)  # (boxes,) each
        shift, log_stretch = offsets.unbind(1)
        # The shift is a share of the new width, so that comes first.
        width = (box_end - box_start) * log_stretch.clamp(max=_MAX_LOG_STRETCH).exp()
        start = box_start + shift * width
        return torch.stack([start, start + width], 1)
