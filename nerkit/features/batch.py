"""A batch: all that the network needs of some sentences, made on the host without the network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nerkit.features.attributes import AttributeCoder, AttributeTargets
from nerkit.features.featurizers.base import Featurizer
from nerkit.features.ragged import as_array
from nerkit.features.targets import Targets
from nerkit.features.words import NumberedWords
from nerkit.text.sentence import Sentence


@dataclass(frozen=True)
class Batch:
    """Arrays and targets. It can be pickled, so that a worker can make it ahead of the device.

    Attributes:
        mask: (sentences, words), true on real words.
        inputs: For each embedder, the arrays that its featurizer made.
        targets: What to learn. In prediction, no sentence has an entity.
        attribute_targets: What an attribute head is to learn, if anything.
    """

    mask: np.ndarray
    inputs: list[Mapping[str, Any]]
    targets: Targets
    attribute_targets: AttributeTargets | None = None

    def __len__(self) -> int:
        return len(self.mask)


@dataclass(frozen=True)
class Batcher:
    """Makes the batches of one model.

    Attributes:
        featurizers: One for each of the model's embedders.
        labels: The model's labels.
        attributes: That of the model's attribute head, if it has one.
    """

    featurizers: Sequence[Featurizer]
    labels: Sequence[str]
    attributes: AttributeCoder | None = None

    def __call__(self, sentences: Sequence[Sentence]) -> Batch:
        """These sentences as one batch."""
        return Batches(self, sentences).cut(range(len(sentences)))

    def sizes(self, sentences: Sequence[Sentence]) -> list[int]:
        return Batches(self, sentences).sizes


class Batches:
    """The arrays of many sentences, made at once, from which any batch of them is cut.

    Attributes:
        sizes: What each sentence counts towards a batch's budget: its word pieces, given a transformer.
    """

    def __init__(self, batcher: Batcher, sentences: Sequence[Sentence]) -> None:
        self._batcher = batcher
        self._words = NumberedWords(sentences)
        self._features = [featurizer.prepare(self._words) for featurizer in batcher.featurizers]
        self.sizes: list[int] = np.max([features.sizes for features in self._features], axis=0).tolist()

    def cut(self, numbers: Sequence[int]) -> Batch:
        """The batch of the sentences with these numbers."""
        chosen = as_array(numbers)
        lengths = self._words.lengths[chosen]
        mask = np.arange(lengths.max()) < lengths[:, None]
        inputs = [features.cut(chosen) for features in self._features]
        sentences = [self._words.sentences[number] for number in numbers]
        attributes = self._batcher.attributes
        attribute_targets = attributes.targets(sentences) if attributes else None
        return Batch(mask, inputs, Targets.of(sentences, self._batcher.labels), attribute_targets)
