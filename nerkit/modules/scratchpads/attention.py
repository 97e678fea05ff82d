import torch
from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.modules.layers.convolution import MaskedConvolution
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.scratchpads.base import Scratchpad


@Scratchpad.register("attention")
class AttentionScratchpad(Scratchpad, Traceable):
    """The paper's scratchpad: the state attends over the memory, and a convolution writes the result in.

    Args:
        kernel: How many words the convolution sees.
    """

    def __init__(self, input_dim: int, kernel: Positive = 3) -> None:
        super().__init__()
        self.query = nn.Linear(input_dim, input_dim)
        self.convolution = MaskedConvolution(input_dim, input_dim, kernel)
        # What is the same at every word needs no convolution of its own.
        self.write = nn.Linear(2 * input_dim, input_dim)
        self.norm = nn.LayerNorm(input_dim)

    @override
    def forward(self, memory: Tensor, mask: Tensor, state: Tensor) -> Tensor:
        # Equation 6 of the S2F paper.
        query = self.query(state)[:, None]  # (paths, 1, input_dim)
        logits = (memory * query).sum(-1).float() / memory.shape[-1] ** 0.5  # (paths, tokens)
        attention = logits.masked_fill(~mask, -torch.inf).softmax(1)
        attended = (attention[:, :, None] * memory).sum(1)  # (paths, input_dim)

        # Equation 7, but added to the memory, where the paper replaces it.
        from_neighbours = self.convolution(memory, mask)  # (paths, tokens, input_dim)
        from_path = self.write(torch.cat([attended, state], 1))[:, None]  # (paths, 1, input_dim)
        return self.norm(memory + nn.functional.gelu(from_neighbours + from_path))
