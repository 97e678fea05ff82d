"""Faster linear layers for prediction in float32 on a CPU."""

import torch
from overrides import override
from torch import Tensor, nn

# With fewer rows, arranging the weights for oneDNN costs more than it saves.
_FEWEST_ROWS = 96


def use_onednn(model: nn.Module) -> None:
    """Torch multiplies with MKL, which is a quarter slower on AMD's CPUs. The weights stay as they are."""
    if torch.backends.cpu.get_cpu_capability() == "AVX512" and hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        for module in model.modules():
            if type(module) is nn.Linear:
                module.__class__ = _OneDnnLinear


class _OneDnnLinear(nn.Linear):
    @override(check_signature=False)
    def forward(self, states: Tensor) -> Tensor:
        count = states.shape[:-1].numel()
        if count < _FEWEST_ROWS or torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"):
            return super().forward(states)
        rows = states.reshape(count, self.in_features)
        # oneDNN keeps a kernel for each shape, so there are only sixteen heights to each doubling.
        if missing := -count % (1 << count.bit_length() - 5):
            rows = torch.cat([rows, rows[:missing]])
        product = torch.ops.mkldnn._linear_pointwise(rows, self.weight, self.bias, "none", [], "")
        return product[:count].unflatten(0, states.shape[:-1])
