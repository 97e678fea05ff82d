import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from overrides import override

from nerkit.data.document import Document, Entity
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts, SliceMetric

# Other metrics score these.
_SCORED_ELSEWHERE = ("concepts", "concept_name", "concept_score", "attributes", "status")


@Metric.register("by_meta")
class ByMeta(SliceMetric):
    """Exact match on each key of the entities' ``meta``, apart from those of concepts and attributes.

    An answer is correct if the gold has the same entity with the same value. A false or empty value is no
    answer. A key that only one side ever has is left out.
    """

    key = "by_meta"

    def __init__(self) -> None:
        super().__init__()
        self._gold_keys: set[str] = set()
        self._predicted_keys: set[str] = set()

    @override
    def count(self, gold: Document, predicted: Document) -> Mapping[str, Counts]:
        expected, found = _answers(gold), _answers(predicted)
        self._gold_keys.update(expected)
        self._predicted_keys.update(found)
        return {
            key: Counts(len(expected[key]), len(found[key]), len(expected[key] & found[key]))
            for key in {*expected, *found}
        }

    @override
    def compute(self) -> dict[str, Any]:
        shared = sorted(self._gold_keys.intersection(self._predicted_keys).difference(_SCORED_ELSEWHERE))
        return {self.key: {key: self.totals[key].scores() for key in shared}} if shared else {}


def _answers(document: Document) -> dict[str, set[tuple[Entity, str]]]:
    """For each key that an entity has, the entities that have an answer there, with that answer as JSON."""
    answers: dict[str, set[tuple[Entity, str]]] = defaultdict(set)
    for entity in document.entities or ():
        for key, value in entity.meta.items():
            is_answer = value is not False and value not in (None, "", [], {})
            answers[key].update([(entity, json.dumps(value, sort_keys=True))] if is_answer else [])
    return answers
