from collections.abc import Sequence

import torch
from overrides import override
from torch import nn

from nerkit.config import NonNegative, Rate
from nerkit.training.optimizers.base import Optimizer, parameter_groups


@Optimizer.register("sgd")
class Sgd(Optimizer):
    """Stochastic gradient descent.

    Args:
        lr: The learning rate of all that is new.
        encoder_lr: That of a pretrained encoder.
        momentum: The share of the last update that is kept.
        weight_decay: On matrices, but not on embedding tables.
    """

    def __init__(
        self,
        lr: NonNegative = 0.1,
        encoder_lr: NonNegative = 0.005,
        momentum: Rate = 0.9,
        weight_decay: NonNegative = 0.0,
    ) -> None:
        self.lr, self.encoder_lr, self.momentum, self.weight_decay = lr, encoder_lr, momentum, weight_decay

    @override
    def create(self, model: nn.Module, pretrained: Sequence[nn.Parameter]) -> torch.optim.Optimizer:
        groups = parameter_groups(model, pretrained, self.lr, self.encoder_lr, self.weight_decay)
        return torch.optim.SGD(groups, lr=self.lr, momentum=self.momentum)
