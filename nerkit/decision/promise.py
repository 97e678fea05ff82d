"""A promised precision: which entities can be accepted as they are, and which go to a reviewer."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from nerkit.data.document import Document, Entity
from nerkit.data.io.cells import STATUS, STATUSES
from nerkit.metrics.criterion import EXACT, Criterion


@dataclass(frozen=True)
class Promise:
    """For each label, the accepted entities have at least this precision, with 95% confidence.

    Attributes:
        precision: The share of them that is right.
        thresholds: For each label, the lowest `rank` that is accepted. Of other labels nothing is.
        criterion: What counts as right.
    """

    precision: float
    thresholds: Mapping[str, float]
    criterion: Criterion = EXACT

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Promise":
        return cls(record["precision"], dict(record["thresholds"]), Criterion(**record["criterion"]))

    def to_json(self) -> dict[str, Any]:
        criterion = asdict(self.criterion) | {"attributes": list(self.criterion.attributes)}
        return {"precision": self.precision, "thresholds": dict(self.thresholds), "criterion": criterion}

    def rank(self, entity: Entity) -> float:
        """The entity's score, times that of its concept if the concept must be right too."""
        concept_score = entity.meta.get("concept_score") if self.criterion.concept else None
        return round((entity.score or 0) * (1 if concept_score is None else concept_score), 6)

    def accepts(self, entity: Entity) -> bool:
        return entity.label in self.thresholds and self.rank(entity) >= self.thresholds[entity.label]

    def __call__(self, document: Document) -> Document:
        """A copy in which each entity has its ``status``."""
        entities = [
            replace(entity, meta={**entity.meta, STATUS: "accept" if self.accepts(entity) else "review"})
            for entity in document.entities or ()
        ]
        return replace(document, entities=document.entities and entities)


def without_status(document: Document) -> Document:
    """The document without an earlier model's ``status``, which a new concept or attribute would belie."""
    if not any(e.meta.get(STATUS) in STATUSES for e in document.entities or ()):
        return document
    entities = [
        replace(entity, meta={key: value for key, value in entity.meta.items() if key != STATUS})
        for entity in document.entities or ()
    ]
    return replace(document, entities=entities)
