from torch import Tensor, nn

from nerkit.config import Component


class Contextualizer(nn.Module, Component):
    """Mixes the concatenated embeddings into the token states that a decoder reads.

    Set ``output_dim`` in ``__init__``, which may list ``input_dim``.
    """

    kind = "contextualizer"
    provided = ("input_dim",)
    output_dim: int

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """(sentences, words, input_dim) to (sentences, words, output_dim). Padding must reach no word."""
        raise NotImplementedError
