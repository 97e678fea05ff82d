"""Word vectors from spelling."""

from typing import Literal

import torch
from overrides import override
from torch import Tensor

from nerkit.config import Positive
from nerkit.features.featurizers.lookups import NO_CHARACTER, CharacterFeaturizer
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.layers.convolution import MaskedConvolution
from nerkit.modules.layers.recurrent import BiLstm
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.token_embedders.base import TokenEmbedder, embedding

# `embedding` starts small for the sake of tables that are used directly, which this one is not.
_INPUT_SCALE = 5


@TokenEmbedder.register("characters")
class CharacterEmbedder(TokenEmbedder, Traceable):
    """A vector from the word's spelling. It shows capitals to a model whose encoder is uncased.

    Args:
        encoder: A convolution of kernel 3 with max pooling, or a bidirectional LSTM.
        dim: The dimension of a character's vector.
        hidden: The convolution's filters, or the LSTM's hidden size in each direction.
        edge: A word of more than twice this many characters is read by its two ends.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        encoder: Literal["cnn", "lstm"] = "cnn",
        dim: Positive = 32,
        hidden: Positive = 64,
        edge: Positive = 12,
    ) -> None:
        super().__init__()
        characters = vocabulary.tokens("characters", min_count=2)
        self._featurizer = CharacterFeaturizer(characters, edge)
        self.table = embedding(len(characters) + 1, dim)
        self.encoder = BiLstm(dim, hidden) if encoder == "lstm" else MaskedConvolution(dim, hidden, 3)
        self.output_dim = 2 * hidden if encoder == "lstm" else hidden

    @override
    def forward(self, inputs: dict[str, Tensor], mask: Tensor) -> Tensor:
        # Each distinct word of the batch is read once.
        spellings = inputs["characters"]  # (distinct words, characters)
        is_character = spellings != NO_CHARACTER  # (distinct words, characters)
        states = self.table(spellings.clamp(min=0)) * _INPUT_SCALE  # (distinct words, characters, dim)
        if isinstance(self.encoder, BiLstm):
            vectors = self.encoder.summary(states, is_character.sum(1))  # (distinct words, 2 * hidden)
        else:
            features = self.encoder(states, is_character)  # (distinct words, characters, hidden)
            features = features.masked_fill(~is_character[..., None], -torch.inf)
            vectors = features.amax(1).tanh()  # (distinct words, hidden)
        return torch.nn.functional.embedding(inputs["words"], vectors)  # (sentences, words, output_dim)
