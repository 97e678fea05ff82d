"""The ``model`` section of a config."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nerkit.config import Configurable, Lazy, Positive, Rate
from nerkit.data.corpus.attributes import FEWEST_EXAMPLES
from nerkit.features.vocabulary import Vocabulary
from nerkit.models.model import Model
from nerkit.modules.attribute_heads.base import AttributeHead
from nerkit.modules.contextualizers.base import Contextualizer
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.selectors.base import Selector
from nerkit.modules.token_embedders.base import TokenEmbedder


@dataclass(kw_only=True)
class AttributeSettings(Configurable):
    """How the attributes of entities, such as ``negated``, are learned. A bare string stands for ``head``.

    Args:
        head: Predicts them from the word vectors. It does not change which entities are found.
        names: The attributes to learn. By default, all that the training data has, but for ids and notes.
        min_examples: A flag, or a value of a choice, is learned only if this many training entities have it.
    """

    shorthand = "head"

    head: Lazy[AttributeHead] = Lazy("attention")
    names: list[str] | None = None
    min_examples: Positive = FEWEST_EXAMPLES


@dataclass(kw_only=True)
class ModelSettings(Configurable):
    """The network and its selector. Boundary regression, sequence-to-forest and the hybrids differ only here.

    Args:
        embedders: Each gives a word a vector, and the vectors are concatenated.
        contextualizer: Mixes the word vectors of a sentence into token states.
        decoder: Finds scored candidates in the token states.
        selector: Chooses the entities among the candidates.
        dropout: The dropout rate on the word vectors and on the token states.
        attributes: Learn the attributes that the annotations have, too. ``{}`` takes the defaults.
    """

    embedders: list[Lazy[TokenEmbedder]]
    contextualizer: Lazy[Contextualizer] = Lazy("none")
    decoder: Lazy[Decoder] = Lazy("spans")
    selector: Lazy[Selector] = Lazy("threshold")
    dropout: Rate = 0.1
    attributes: AttributeSettings | None = None

    @classmethod
    def check_config(cls, config: dict[str, Any]) -> Iterable[str]:
        if not config["embedders"]:
            yield "list at least one embedder in 'embedders'."

    def build_network(self, vocabulary: Vocabulary, saved: Path | None = None) -> Model:
        """A network with new weights. It stops at candidates: the selector belongs to the `Decision`.

        Args:
            vocabulary: The labels and the words of the training data.
            saved: Where the embedders of a trained model saved their files, each in a numbered folder.
        """
        embedders = [
            embedder.build(vocabulary=vocabulary, saved=saved and saved / str(number))
            for number, embedder in enumerate(self.embedders)
        ]
        embedding_dim = sum(embedder.output_dim for embedder in embedders)
        contextualizer = self.contextualizer.build(input_dim=embedding_dim)
        decoder = self.decoder.build(input_dim=contextualizer.output_dim, vocabulary=vocabulary)
        head = None
        if self.attributes and vocabulary.attributes:
            # Last, so that all other weights start as they would without it.
            head = self.attributes.head.build(input_dim=embedding_dim, vocabulary=vocabulary)
        return Model(vocabulary, embedders, contextualizer, decoder, self.dropout, head)
