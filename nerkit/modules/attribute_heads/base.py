from torch import Tensor, nn

from nerkit.config import Component


class AttributeHead(nn.Module, Component):
    """Scores the attributes of entities, from the word vectors that the embedders have made for the decoder.

    ``__init__`` may list ``input_dim``, the size of a word's vector, and ``vocabulary``, whose
    ``attributes`` has a class for each flag and for each value of a choice.
    """

    kind = "attribute_head"
    provided = ("input_dim", "vocabulary")

    def forward(self, vectors: Tensor, mask: Tensor, rows: Tensor, labels: Tensor, members: Tensor) -> Tensor:
        """Score each entity by itself: neither padding nor the other entities may change its result.

        Args:
            vectors: (sentences, words, input_dim)
            mask: (sentences, words), true on real words, which come first.
            rows: (entities,), the sentence of each entity.
            labels: (entities,), counted from 1. A label that the model does not know is 0.
            members: (entities, words), true on the words of the entity's fragments.

        Returns:
            (entities, classes), the log odds of each class against the absence of its attribute.
        """
        raise NotImplementedError
