"""Precision, recall and F1, over everything or by slice."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from overrides import override

from nerkit.data.document import Document, Entity
from nerkit.metrics.base import Metric


@dataclass(frozen=True, slots=True)
class Counts:
    gold: int = 0
    predicted: int = 0
    correct: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.gold + other.gold, self.predicted + other.predicted, self.correct + other.correct)

    def scores(self) -> dict[str, Any]:
        return {
            "precision": ratio(self.correct, self.predicted),
            "recall": ratio(self.correct, self.gold),
            "f1": ratio(2 * self.correct, self.gold + self.predicted),
            "gold": self.gold,
            "predicted": self.predicted,
            "correct": self.correct,
        }


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def count_slices(
    gold: Document,
    predicted: Document,
    slices_of: Callable[[Entity], Iterable[str]],
    slices_of_wrong: Callable[[Entity], Iterable[str]] | None = None,
) -> dict[str, Counts]:
    """Exact-match counts for each slice. A correct prediction is in the slices of its gold entity."""
    counts: dict[str, Counts] = defaultdict(Counts)
    unmatched = dict.fromkeys(predicted.entities or ())
    for entity in gold.entities or ():
        found = int(entity in unmatched)
        unmatched.pop(entity, None)
        for name in slices_of(entity):
            counts[name] += Counts(1, found, found)
    for entity in unmatched:
        for name in (slices_of_wrong or slices_of)(entity):
            counts[name] += Counts(0, 1, 0)
    return dict(counts)


class SliceMetric(Metric):
    """Exact match within named slices of the entities, reported under one key."""

    key: ClassVar[str]

    def __init__(self) -> None:
        self.totals: dict[str, Counts] = {}

    @abstractmethod
    def count(self, gold: Document, predicted: Document) -> Mapping[str, Counts]:
        """One document's counts by slice."""

    @override
    def update(self, gold: Document, predicted: Document) -> None:
        for name, counts in self.count(gold, predicted).items():
            self.totals[name] = self.totals.get(name, Counts()) + counts

    @override
    def compute(self) -> dict[str, Any]:
        return {self.key: {name: counts.scores() for name, counts in self.totals.items()}}
