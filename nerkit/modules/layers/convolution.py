"""A convolution over tokens that padding does not reach."""

from collections.abc import Callable
from functools import partial

import torch
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.modules.layers.tracing import Traceable


class MaskedConvolution(nn.Module, Traceable):
    """A convolution that keeps the length. An even kernel sees one token more to the right than to the left.

    Args:
        input_dim: The size of a token's vector.
        filters: The size of the output for each token.
        kernel: How many tokens it sees. Each of those positions in the window is a *tap*.
    """

    def __init__(self, input_dim: int, filters: int, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel
        # One matrix product for all taps: Conv1d sets itself up anew for each shape of batch.
        self.taps = nn.Linear(input_dim, kernel * filters)
        self.taps.weight.data /= kernel**0.5

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """From (rows, tokens, input_dim) to (rows, tokens, filters). ``mask`` is true on real tokens."""
        # What each token contributes through each tap. Padding contributes nothing.
        contributions = self.taps(states).masked_fill(~mask[..., None], 0)  # (rows, tokens, kernel * filters)
        by_tap = self._padded(contributions).chunk(self.kernel, -1)
        first, *others = (tap[:, shift : shift + states.shape[1]] for shift, tap in enumerate(by_tap))
        return sum(others, first)

    @override
    def traceable_form(self) -> dict[str, Callable[..., Tensor]]:
        if self.taps.in_features >= self.taps.out_features // self.kernel:
            return {}
        with_bias = torch.cat([self.taps.weight, self.taps.bias[:, None]], 1).detach()
        weights = torch.cat(with_bias.chunk(self.kernel), 1).T  # (kernel * (input_dim + 1), filters)
        return {"forward": partial(self._by_window, weights.contiguous())}

    def _by_window(self, weights: Tensor, states: Tensor, mask: Tensor) -> Tensor:
        """What `forward` gives, by shifting the inputs. That is faster where they are the smaller vectors."""
        # A last feature of 1 brings in the bias of each tap that lies on a real token.
        inputs = torch.cat([states, torch.ones_like(states[..., :1])], -1).masked_fill(~mask[..., None], 0)
        padded = self._padded(inputs)
        windows = [padded[:, shift : shift + states.shape[1]] for shift in range(self.kernel)]
        return torch.cat(windows, -1) @ weights

    def _padded(self, vectors: Tensor) -> Tensor:
        """(rows, tokens + kernel - 1, features), with zeros where a window reaches past a row's ends."""
        before = (self.kernel - 1) // 2
        return functional.pad(vectors, (0, 0, before, self.kernel - 1 - before))
