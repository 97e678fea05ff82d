from collections.abc import Sequence
from dataclasses import dataclass

import torch
from overrides import override
from torch import nn

from nerkit.config import Fraction, NonNegative, Rate
from nerkit.training.optimizers.base import Optimizer, parameter_groups


@Optimizer.register("sgd")
@dataclass
class Sgd(Optimizer):
    """Stochastic gradient descent.

    Args:
        lr: The learning rate of all that is new.
        encoder_lr: That of a pretrained encoder.
        momentum: The share of the last update that is kept.
        weight_decay: On matrices, but not on embedding tables.
        layer_decay: Each layer of the encoder has this share of the rate of the layer above it. The top
            layer has ``encoder_lr``, and the embeddings lie below the first.
    """

    lr: NonNegative = 0.1
    encoder_lr: NonNegative = 0.005
    momentum: Rate = 0.9
    weight_decay: NonNegative = 0.0
    layer_decay: Fraction = 1.0

    @override
    def create(self, model: nn.Module, pretrained: Sequence[nn.Parameter]) -> torch.optim.Optimizer:
        groups = parameter_groups(
            model, pretrained, self.lr, self.encoder_lr, self.weight_decay, self.layer_decay
        )
        return torch.optim.SGD(groups, lr=self.lr, momentum=self.momentum)
