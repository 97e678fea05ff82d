import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from overrides import override

from nerkit.data.document import Document
from nerkit.data.entity_meta import AttributeValue, attributes_of
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts, SliceMetric

logger = logging.getLogger(__name__)

ON_FOUND_SPANS = "by_attribute_on_found_spans"


@Metric.register("by_attribute")
class ByAttribute(SliceMetric):
    """Precision, recall and F1 of each attribute: over all entities, and over those whose span was found.

    A flag is scored on the entities for which it is true. A choice is scored as a whole, and for each value
    under ``NAME=VALUE``. An attribute that only one side ever has is left out.
    """

    key = "by_attribute"

    def __init__(self) -> None:
        super().__init__()
        self._on_found_spans: dict[str, Counts] = defaultdict(Counts)
        self._gold_names: set[str] = set()
        # A model may know an attribute and never answer with it, which must show as a recall of 0.
        self.predicted_names: set[str] = set()
        self._attribute_of_row: dict[str, str] = {}

    @override
    def count(self, gold: Document, predicted: Document) -> Mapping[str, Counts]:
        counts: dict[str, Counts] = defaultdict(Counts)
        expected = {entity: attributes_of(entity) for entity in gold.entities or ()}
        answered = {entity: attributes_of(entity) for entity in predicted.entities or ()}
        for attributes in expected.values():
            self._gold_names.update(attributes)
            for name, value in attributes.items():
                for row in self._rows(name, value):
                    counts[row] += Counts(gold=1)
        for entity, attributes in answered.items():
            self.predicted_names.update(attributes)
            for name, value in attributes.items():
                is_right = expected.get(entity, {}).get(name) == value
                for row in self._rows(name, value):
                    counts[row] += Counts(predicted=1, correct=int(is_right))
        return counts

    def _rows(self, name: str, value: AttributeValue) -> Iterator[str]:
        """The rows of the result in which this value is an answer."""
        if value is not False:
            for row in [name] if value is True else [name, f"{name}={value}"]:
                self._attribute_of_row[row] = name
                yield row

    @override
    def update(self, gold: Document, predicted: Document) -> None:
        super().update(gold, predicted)
        found = set(gold.entities or ()) & set(predicted.entities or ())
        if self.totals and found:
            sides = [
                replace(d, entities=[e for e in d.entities or () if e in found]) for d in (gold, predicted)
            ]
            for row, counts in self.count(*sides).items():
                self._on_found_spans[row] += counts

    @override
    def compute(self) -> dict[str, Any]:
        shared = self._gold_names & self.predicted_names
        if self._gold_names and self.predicted_names and not shared:
            logger.warning(
                "No attribute is scored, since the gold has %s and the predictions have %s.",
                ", ".join(map(repr, sorted(self._gold_names))),
                ", ".join(map(repr, sorted(self.predicted_names))),
            )
        rows = sorted({*shared, *(row for row, name in self._attribute_of_row.items() if name in shared)})
        if not rows:
            return {}
        return {
            self.key: {row: self.totals.get(row, Counts()).scores() for row in rows},
            ON_FOUND_SPANS: {row: self._on_found_spans[row].scores() for row in rows},
        }
