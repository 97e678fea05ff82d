"""From entities and their attributes to the arrays of an attribute head, and from its logits back.

A head has a *class* for each flag and for each value of a choice, such as ``("negated", True)`` and
``("severity", "mild")``. An entity has at most one class of each attribute.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nerkit.data.entity_meta import Attributes, AttributeValue
from nerkit.features.featurizers.base import numbered
from nerkit.text.sentence import Sentence, TokenEntity

# A head's memory grows with its entities, and a low threshold lets through hundreds in each sentence.
_MOST_AT_ONCE = 512

RunHead = Callable[[np.ndarray, dict[str, np.ndarray]], np.ndarray]
"""Gives the head's logits, from the numbers of some of a batch's sentences and the entities in those."""


class AttributeTargets(NamedTuple):
    """What a batch teaches a head: its ``entities``, as the head's arguments, and the loss's arguments."""

    entities: dict[str, np.ndarray]
    truth: np.ndarray
    weights: np.ndarray
    columns: np.ndarray


class AttributeCoder:
    """The host's half of an attribute head.

    Args:
        classes: The name and the value of each of the head's outputs.
        labels: The model's labels.
    """

    def __init__(self, classes: Iterable[Sequence[Any]], labels: Sequence[str]) -> None:
        self.classes: list[tuple[str, AttributeValue]] = [(name, value) for name, value in classes]
        self.names = list(dict.fromkeys(name for name, _ in self.classes))
        self._label_numbers = numbered(labels)
        self._columns = np.array([[own == name for own, _ in self.classes] for name in self.names])
        self._all_false: Attributes = {name: False for name, value in self.classes if value is True}

    def targets(self, sentences: Sequence[Sentence]) -> AttributeTargets | None:
        """What the sentences teach, if anything."""
        taught = [
            (row, entity)
            for row, sentence in enumerate(sentences)
            for entity in sentence.entities
            if sentence.attributes.get(entity)
        ]
        if not taught:
            return None
        truth = np.zeros((len(taught), len(self.classes)), bool)
        weights = np.zeros((len(taught), len(self.names)), np.float32)
        for number, (row, entity) in enumerate(taught):
            given = sentences[row].attributes[entity]
            truth[number] = [given.get(name) == value for name, value in self.classes]
            # A value that is too rare to be a class is not an absence either, so it teaches nothing.
            is_known = [
                given.get(name) is False or (name, given.get(name)) in self.classes for name in self.names
            ]
            # A teacher's entity counts by its probability.
            weights[number] = entity.score * np.array(is_known)
        return AttributeTargets(self._arrays(taught, max(map(len, sentences))), truth, weights, self._columns)

    def predict(
        self, run: RunHead, by_sentence: Sequence[Sequence[TokenEntity]], words: int
    ) -> list[dict[TokenEntity, Attributes]]:
        """The attributes of each sentence's entities, in a batch that is padded to so many ``words``."""
        placed = [(row, entity) for row, entities in enumerate(by_sentence) for entity in entities]
        found: list[dict[TokenEntity, Attributes]] = [{} for _ in by_sentence]
        for start in range(0, len(placed), _MOST_AT_ONCE):
            some = placed[start : start + _MOST_AT_ONCE]
            arrays = self._arrays(some, words)
            # The head reads only the sentences that have an entity.
            sentences, arrays["rows"] = np.unique(arrays["rows"], return_inverse=True)
            for (row, entity), logits in zip(some, run(sentences, arrays).tolist(), strict=True):
                found[row][entity] = self._read(logits)
        return found

    def _arrays(self, placed: Sequence[tuple[int, TokenEntity]], words: int) -> dict[str, np.ndarray]:
        """The arguments of `AttributeHead.forward` that say where the entities are."""
        members = np.zeros((len(placed), words), bool)
        for number, (_, entity) in enumerate(placed):
            for start, end in entity.fragments:
                members[number, start:end] = True
        return {
            "rows": np.array([row for row, _ in placed], np.int64),
            "labels": np.array([self._label_numbers.get(entity.label, 0) for _, entity in placed], np.int64),
            "members": members,
        }

    def _read(self, logits: Sequence[float]) -> Attributes:
        """Each attribute's likeliest class. If absence is likelier, a flag is false and a choice unmade."""
        attributes = dict(self._all_false)
        best = dict.fromkeys(self.names, 0.0)
        for (name, value), logit in zip(self.classes, logits, strict=True):
            if logit > best[name]:
                attributes[name], best[name] = value, logit
        return attributes
