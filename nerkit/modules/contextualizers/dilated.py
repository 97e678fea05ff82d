from collections.abc import Sequence
from typing import Annotated

import torch
from annotated_types import MinLen
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.config import Positive, Rate
from nerkit.modules.contextualizers.base import Contextualizer
from nerkit.modules.layers.tracing import Traceable


@Contextualizer.register("dilated")
class DilatedContextualizer(Contextualizer, Traceable):
    """A stack of narrow convolutions that reach further and further (Strubell and others 2017).

    Each layer adds to a word's state what it reads from that word and from one word on each side. Unlike an
    LSTM, a layer is a single matrix product for all words, and runs well in int8.

    Args:
        hidden: The size of a word's state.
        dilations: For each layer, how far away those two words are. A word sees as far as their sum.
        dropout: The dropout rate on what each layer adds.
    """

    def __init__(
        self,
        input_dim: int,
        hidden: Positive = 160,
        dilations: Annotated[Sequence[Positive], MinLen(1)] = (1, 2, 4, 1),
        dropout: Rate = 0.1,
    ) -> None:
        super().__init__()
        self.project = nn.Linear(input_dim, hidden)
        self.layers = nn.ModuleList(_DilatedLayer(hidden, dilation) for dilation in dilations)
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(hidden)
        self.output_dim = hidden

    @override
    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        states = self.project(states)  # (sentences, words, hidden)
        is_word = mask[..., None].to(states.dtype)  # (sentences, words, 1)
        for layer in self.layers:
            states = states + self.dropout(layer(states, is_word))
        return self.norm(states)


class _DilatedLayer(nn.Module):
    def __init__(self, hidden: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(hidden)
        self.mix = nn.Linear(3 * hidden, hidden)

    def forward(self, states: Tensor, is_word: Tensor) -> Tensor:
        """(sentences, words, hidden). Padding is read as zeros, like what lies beyond a sentence's ends."""
        words = states.shape[1]
        own = self.norm(states) * is_word
        padded = functional.pad(own, (0, 0, self.dilation, self.dilation))
        before = padded[:, :words]
        after = padded[:, 2 * self.dilation :]
        return self.mix(torch.cat([before, own, after], -1)).relu()
