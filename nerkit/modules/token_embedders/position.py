"""Word vectors from places in the sentence."""

import torch
from overrides import override
from torch import Tensor

from nerkit.config import Positive
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.token_embedders.base import TokenEmbedder, embedding


@TokenEmbedder.register("position")
class PositionEmbedder(TokenEmbedder, Traceable):
    """A vector for the word's place in its sentence.

    Args:
        dim: The dimension of the vectors.
        positions: How many places have a vector of their own. Later ones share the last.
    """

    def __init__(self, dim: Positive = 30, positions: Positive = 192) -> None:
        super().__init__()
        self.table = embedding(positions, dim)
        self.output_dim = dim

    @override
    def forward(self, inputs: dict[str, Tensor], mask: Tensor) -> Tensor:
        sentence_count, word_count = mask.shape
        last_place = self.table.num_embeddings - 1
        places = torch.arange(word_count, device=mask.device).clamp(max=last_place)  # (words,)
        return self.table(places).expand(sentence_count, -1, -1)  # (sentences, words, dim)
