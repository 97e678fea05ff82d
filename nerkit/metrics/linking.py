"""Scores of the concepts that entities are linked to."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from overrides import override

from nerkit.data.document import Document, Entity
from nerkit.data.entity_meta import concepts_of, mention_key
from nerkit.data.mentions.concepts import prefixes_that_differ
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts, SliceMetric, ratio

logger = logging.getLogger(__name__)

HasSeen = Callable[[Entity], bool | None]
"""Whether a mention's text was in the training data, or None if that is unknown."""


def seen_in(train: Iterable[Document]) -> HasSeen:
    keys = {mention_key(entity) for document in train for entity in document.entities or ()}
    return lambda entity: mention_key(entity) in keys


def is_linked_rightly(gold: Entity, predicted: Entity) -> bool:
    """Whether the first predicted id is one of the gold's, or both say that there is no concept."""
    expected, answered = concepts_of(gold), concepts_of(predicted)
    if expected is None or answered is None:
        return False
    return answered[0] in expected if answered else not expected


@Metric.register("linking")
class Linking(Metric):
    """The share of linked gold mentions that get the right concept, among those whose span was found.

    It reports nothing unless both the gold and the predictions have concepts.
    """

    def __init__(self) -> None:
        self.has_seen: HasSeen = lambda entity: None
        # These count the right answers under True, and the wrong ones under False.
        self._by_label: dict[str, Counter[bool]] = defaultdict(Counter)
        self._unseen: Counter[bool] | None = None
        self._has_answers = False
        self._gold_ids: set[str] = set()
        self._predicted_ids: set[str] = set()
        self._respelled: Counter[tuple[str, str]] = Counter()
        self._example: tuple[str, str, str] | None = None

    @override
    def update(self, gold: Document, predicted: Document) -> None:
        answers = {entity: entity for entity in predicted.entities or ()}
        for answer in answers:
            self._has_answers |= concepts_of(answer) is not None
            self._predicted_ids.update(concepts_of(answer) or ())
        for entity in gold.entities or ():
            gold_ids = concepts_of(entity)
            self._gold_ids.update(gold_ids or ())
            if gold_ids is None or entity not in answers:
                continue
            is_right = is_linked_rightly(entity, answers[entity])
            self._by_label[entity.label][is_right] += 1
            if (is_seen := self.has_seen(entity)) is not None:
                self._unseen = self._unseen or Counter()
                self._unseen[is_right] += not is_seen
            if not is_right and gold_ids and (predicted_ids := concepts_of(answers[entity])):
                self._example = self._example or (entity.text, gold_ids[0], predicted_ids[0])
                if prefixes_that_differ(gold_ids[0], predicted_ids[0]):
                    self._respelled[gold_ids[0], predicted_ids[0]] += 1

    @override
    def compute(self) -> dict[str, Any]:
        if not (self._has_answers and self._by_label):
            return {}
        if self._example and self._gold_ids.isdisjoint(self._predicted_ids):
            logger.warning(
                "The gold and the predictions have no concept id in common: %r is %r in the gold, and %r in "
                "the predictions. Check that both use one terminology, with the same prefix on its ids.",
                *self._example,
            )
        elif self._respelled:
            logger.warning(
                "%d answers count as wrong only for the prefix of their id, as where the gold has %r and the "
                "prediction %r. Write the ids alike in the terminology and in the gold.",
                self._respelled.total(),
                *next(iter(self._respelled)),
            )
        scores = _accuracy(sum(self._by_label.values(), Counter()))
        if self._unseen is not None:
            scores["unseen"] = _accuracy(self._unseen)
        scores["by_label"] = {label: _accuracy(self._by_label[label]) for label in sorted(self._by_label)}
        return {"linking": scores}


def _accuracy(verdicts: Counter[bool]) -> dict[str, Any]:
    mentions, correct = verdicts.total(), verdicts[True]
    return {"accuracy": ratio(correct, mentions), "mentions": mentions, "correct": correct}


@Metric.register("end_to_end")
class EndToEnd(SliceMetric):
    """Precision, recall and F1 when label, fragments and concept must all be right.

    A gold entity that nobody linked is left out, with any prediction of it. So is a wrong prediction whose
    label the gold leaves unlinked, in its document or everywhere. It reports nothing unless both the gold and
    the predictions have concepts.
    """

    key = "end_to_end"

    def __init__(self) -> None:
        super().__init__()
        self._has_answers = False

    @override
    def count(self, gold: Document, predicted: Document) -> Mapping[str, Counts]:
        """The counts by label. Only those of `linked_labels` are added up in the end."""
        counts: dict[str, Counts] = defaultdict(Counts)
        unmatched = {entity: entity for entity in predicted.entities or ()}
        self._has_answers |= any(concepts_of(answer) is not None for answer in unmatched)
        for entity in gold.entities or ():
            answer = unmatched.pop(entity, None)
            if concepts_of(entity) is not None:
                is_right = answer is not None and is_linked_rightly(entity, answer)
                counts[entity.label] += Counts(1, int(answer is not None), int(is_right))
        unlinked_labels = {entity.label for entity in gold.entities or ()} - counts.keys()
        for answer in unmatched:
            if answer.label not in unlinked_labels:
                counts[answer.label] += Counts(predicted=1)
        return counts

    @property
    def linked_labels(self) -> list[str]:
        return [label for label, counts in self.totals.items() if counts.gold]

    @override
    def compute(self) -> dict[str, Any]:
        if not (self._has_answers and self.linked_labels):
            return {}
        return {self.key: sum((self.totals[label] for label in self.linked_labels), Counts()).scores()}
