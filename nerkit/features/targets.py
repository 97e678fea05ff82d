"""What a batch of sentences teaches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nerkit.text.sentence import Sentence, TokenEntity


@dataclass(frozen=True)
class Targets:
    """The entities to learn, and where the absence of an entity may be learned too.

    Attributes:
        entities: Those of each sentence. A score is the probability to learn: 1 for gold, or a teacher's.
        annotated: (sentences, words, labels), false where nobody looked for that label on that word.
            It is None when everything was annotated.
        rejected: The entities that are known to be wrong, each after the index of its sentence.
    """

    entities: list[list[TokenEntity]]
    annotated: np.ndarray | None = None
    rejected: Sequence[tuple[int, TokenEntity]] = ()

    @classmethod
    def of(cls, sentences: Sequence[Sentence], labels: Sequence[str]) -> "Targets":
        """The targets of ``sentences``, for a model that has these ``labels``."""
        entities = [sentence.entities for sentence in sentences]
        if not any(sentence.unannotated for sentence in sentences):
            return cls(entities)
        annotated = np.ones((len(sentences), max(map(len, sentences)), len(labels)), bool)
        for row, sentence in enumerate(sentences):
            for stretch in sentence.unannotated:
                unknown_labels = np.array([stretch.applies_to(label) for label in labels], bool)  # (labels,)
                annotated[row, stretch.start : stretch.end] &= ~unknown_labels
        # Among annotated words, a rejected entity is a negative already.
        rejected = [
            (row, entity)
            for row, sentence in enumerate(sentences)
            for entity in sentence.rejected
            if entity.label in labels
            and not annotated[row, entity.start : entity.end, labels.index(entity.label)].all()
        ]
        # A document may list its labels, and those be all that the model has.
        return cls(entities, None if annotated.all() else annotated, rejected)

    @property
    def soft(self) -> bool:
        """Whether they are anything but complete gold."""
        scored = any(entity.score != 1 for own in self.entities for entity in own)
        return scored or self.annotated is not None
