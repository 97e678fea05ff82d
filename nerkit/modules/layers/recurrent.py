"""A bidirectional LSTM that padding does not reach."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from overrides import override
from torch import Tensor, nn

from nerkit.modules.layers.tracing import Traceable


class BiLstm(nn.Module, Traceable):
    """Two LSTMs, of which the second reads each row reversed within its own length.

    On a CPU that is much faster than packing the sequences, and on a GPU it needs no host sync.

    Args:
        input_dim: The size of a token's vector.
        hidden: The size of the state in each direction.
    """

    def __init__(self, input_dim: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(input_dim, hidden, batch_first=True)
        self.backwards = nn.LSTM(input_dim, hidden, batch_first=True)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """Read each row in both directions.

        Args:
            states: (rows, tokens, input_dim)
            lengths: (rows,), the real tokens in each row, which come first.

        Returns:
            (rows, tokens, 2 * hidden), with arbitrary values past each row's length.
        """
        row = torch.arange(len(states), device=states.device)[:, None]  # (rows, 1)
        positions = torch.arange(states.shape[1], device=states.device)
        # Indexing with this reverses the real tokens and leaves the padding last. Doing it twice undoes it.
        is_real = positions < lengths[:, None]  # (rows, tokens)
        mirrored = torch.where(is_real, lengths[:, None] - 1 - positions, positions)
        # Not every CPU has a half-precision LSTM, and under bf16 cuDNN's would run in unscaled fp16.
        with torch.autocast(states.device.type, enabled=False):
            states = states.float()
            forward_states, _ = self.forwards(states)  # (rows, tokens, hidden)
            backward_states, _ = self.backwards(states[row, mirrored])
        return torch.cat([forward_states, backward_states[row, mirrored]], -1)

    def summary(self, states: Tensor, lengths: Tensor) -> Tensor:
        """(rows, 2 * hidden): each direction's state once it has read the whole row."""
        forward_states, backward_states = self(states, lengths).chunk(2, -1)
        row = torch.arange(len(states), device=states.device)
        last_token = (lengths - 1).clamp(min=0)
        return torch.cat([forward_states[row, last_token], backward_states[:, 0]], -1)

    @override
    def traceable_form(self) -> dict[str, Callable[..., Tensor]]:
        """ONNX's own operator, which reads both directions and knows each row's length."""
        biases = torch.cat([self._for_onnx("bias_ih_l0"), self._for_onnx("bias_hh_l0")], 1)  # (2, 8 * hidden)
        run = partial(_onnx_lstm, [self._for_onnx("weight_ih_l0"), self._for_onnx("weight_hh_l0"), biases])
        return {
            "forward": lambda states, lengths: run(states, lengths)[0].permute(2, 0, 1, 3).flatten(2),
            "summary": lambda states, lengths: run(states, lengths)[1].transpose(0, 1).flatten(1),
        }

    def _for_onnx(self, name: str) -> Tensor:
        """The weights of this name in both directions, with their gates in ONNX's order."""
        by_direction = []
        for lstm in (self.forwards, self.backwards):
            entering, forgetting, cell, leaving = getattr(lstm, name).detach().chunk(4)
            by_direction.append(torch.cat([entering, leaving, forgetting, cell]))
        return torch.stack(by_direction)


def _onnx_lstm(weights: list[Tensor], states: Tensor, lengths: Tensor) -> Sequence[Tensor]:
    """The states, (tokens, 2, rows, hidden), and each direction's last one, (2, rows, hidden)."""
    rows, tokens, _ = states.shape
    hidden = weights[1].shape[2]
    return torch.onnx.ops.symbolic_multi_out(
        "LSTM",
        [states.transpose(0, 1), *weights, lengths.int()],
        {"hidden_size": hidden, "direction": "bidirectional"},
        dtypes=[torch.float32, torch.float32],
        shapes=[(tokens, 2, rows, hidden), (2, rows, hidden)],
    )
