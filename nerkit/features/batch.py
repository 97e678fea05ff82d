"""A batch: all that the network needs of some sentences, made on the host without the network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nerkit.features.attributes import AttributeCoder, AttributeTargets
from nerkit.features.featurizers.base import Featurizer
from nerkit.features.targets import Targets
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
        lengths = np.array([len(sentence) for sentence in sentences])
        mask = np.arange(lengths.max()) < lengths[:, None]
        inputs = [featurizer(sentences) for featurizer in self.featurizers]
        attribute_targets = self.attributes.targets(sentences) if self.attributes else None
        return Batch(mask, inputs, Targets.of(sentences, self.labels), attribute_targets)

    def sizes(self, sentences: Sequence[Sentence]) -> list[int]:
        """What each sentence counts towards a batch's budget: its word pieces, given a transformer."""
        by_featurizer = [featurizer.sizes(sentences) for featurizer in self.featurizers]
        return [max(sizes) for sizes in zip(*by_featurizer, strict=True)]
