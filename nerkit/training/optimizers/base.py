from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from nerkit.config import Component


class Optimizer(Component):
    """Makes the torch optimizer. Its state must be tensors and JSON values, to go into a checkpoint."""

    kind = "optimizer"
    default_implementation = "adamw"

    def create(self, model: nn.Module, pretrained: Sequence[nn.Parameter]) -> torch.optim.Optimizer:
        """``pretrained`` are those of the model's parameters that belong to an encoder."""
        raise NotImplementedError


def parameter_groups(
    model: nn.Module, pretrained: Sequence[nn.Parameter], lr: float, encoder_lr: float, weight_decay: float
) -> list[dict[str, Any]]:
    """By learning rate and by decay, which spares biases, norms and embedding tables."""
    encoder = set(pretrained)
    tables = {module.weight for module in model.modules() if isinstance(module, nn.Embedding)}
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for parameter in model.parameters():
        if parameter.requires_grad:
            decay = weight_decay if parameter.ndim > 1 and parameter not in tables else 0.0
            groups.setdefault((encoder_lr if parameter in encoder else lr, decay), []).append(parameter)
    return [{"params": group, "lr": rate, "weight_decay": decay} for (rate, decay), group in groups.items()]
