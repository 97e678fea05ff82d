from collections.abc import Sequence
from dataclasses import dataclass

import torch
from overrides import override
from torch import nn

from nerkit.config import Fraction, NonNegative, Rate
from nerkit.training.optimizers.base import Optimizer, parameter_groups

_MINILM_PARAMETERS = 23e6


@Optimizer.register("adamw")
@dataclass
class AdamW(Optimizer):
    """AdamW, fused where the device allows.

    Args:
        lr: The learning rate of all that is new.
        encoder_lr: That of a pretrained encoder. By default it falls with the encoder's size: about 1e-4
            for MiniLM, 4e-5 for BERT-base and 2e-5 for BERT-large.
        weight_decay: On matrices, but not on embedding tables.
        betas: The decay rates of the two moving averages.
        layer_decay: Each layer of the encoder has this share of the rate of the layer above it. The top
            layer has ``encoder_lr``, and the embeddings lie below the first.
    """

    lr: NonNegative = 1e-3
    encoder_lr: NonNegative | None = None
    weight_decay: NonNegative = 0.01
    betas: tuple[Rate, Rate] = (0.9, 0.999)
    layer_decay: Fraction = 1.0

    @override
    def create(self, model: nn.Module, pretrained: Sequence[nn.Parameter]) -> torch.optim.Optimizer:
        size = max(1, sum(parameter.numel() for parameter in pretrained))
        rate_for_size = 1e-4 * (_MINILM_PARAMETERS / size) ** 0.6
        encoder_lr = min(self.lr, rate_for_size) if self.encoder_lr is None else self.encoder_lr
        groups = parameter_groups(model, pretrained, self.lr, encoder_lr, self.weight_decay, self.layer_decay)
        fused = next(model.parameters()).device.type in ("cpu", "cuda")
        return torch.optim.AdamW(groups, betas=self.betas, fused=fused)
