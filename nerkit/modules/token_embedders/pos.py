"""Word vectors from parts of speech."""

from overrides import override
from torch import Tensor

from nerkit.config import Positive
from nerkit.features.featurizers.lookups import TagFeaturizer
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.token_embedders.base import TokenEmbedder, embedding


@TokenEmbedder.register("pos")
class PosEmbedder(TokenEmbedder, Traceable):
    """A vector for the word's part of speech, as the preprocessor's tagger gives it.

    Args:
        dim: The dimension of the vectors.
    """

    needs_pos = True

    def __init__(self, vocabulary: Vocabulary, dim: Positive = 32) -> None:
        super().__init__()
        tags = vocabulary.tokens("pos")
        self._featurizer = TagFeaturizer(tags)
        self.table = embedding(len(tags) + 1, dim)
        self.output_dim = dim

    @override
    def forward(self, inputs: dict[str, Tensor], mask: Tensor) -> Tensor:
        return self.table(inputs["tags"])  # (sentences, words, dim)
