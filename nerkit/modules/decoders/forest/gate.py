"""Telling cheaply which roots have no children. ``decoder.py`` has the legend of terms and shapes."""

from typing import Any

import torch
from torch import Tensor, nn

from nerkit.modules.layers.spans import Spans


class RootGate(nn.Module):
    """For each label, a logistic regression from a root's end tokens to whether it has a child.

    To follow a path costs a pass over its whole sentence, and about nine roots in ten lead nowhere.

    The weights start at zero, where every root has the chance 0.5 and so passes. A model that was saved
    without a gate keeps those, and predicts as it always has.

    Args:
        input_dim: The size of a token's state.
        labels: How many labels the model has.
    """

    def __init__(self, input_dim: int, labels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(labels, 2 * input_dim))
        self.bias = nn.Parameter(torch.zeros(labels))

    def forward(self, states: Tensor, roots: Spans) -> Tensor:
        """(roots,), the logit that each root has a child. ``states`` is (sentences, tokens, input_dim)."""
        assert roots.label is not None
        # Detached, so that no gradient flows from the gate into the rest of the model.
        tokens = states.detach().float()
        ends = torch.cat([tokens[roots.row, roots.start], tokens[roots.row, roots.end - 1]], 1)
        weights = self.weight.index_select(0, roots.label)  # (roots, 2 * input_dim), as is ends
        return (ends * weights).sum(1) + self.bias.index_select(0, roots.label)

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *arguments: Any) -> None:
        if not any(name.startswith(prefix) for name in state_dict):
            state_dict |= {prefix + name: torch.zeros_like(own) for name, own in self.named_parameters()}
        super()._load_from_state_dict(state_dict, prefix, *arguments)
