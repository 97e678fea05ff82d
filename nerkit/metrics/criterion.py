"""What a prediction must have in common with the gold to count as right."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nerkit.data.document import Document, Entity
from nerkit.data.entity_meta import attributes_of, concepts_of
from nerkit.data.structure import overlapping_pairs
from nerkit.metrics.linking import is_linked_rightly

Match = Literal["exact", "overlap", "full"]


@dataclass(frozen=True)
class Criterion:
    """The label must always be right. The default asks for the exact fragments too, and for nothing more.

    Attributes:
        overlap: A shared character is enough, in place of the exact fragments.
        concept: The first concept must be one of the gold's.
        attributes: These must have the gold's values.
    """

    overlap: bool = False
    concept: bool = False
    attributes: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "attributes", tuple(self.attributes))

    @property
    def reads_meta(self) -> bool:
        """Whether what stages write bears on it."""
        return self.concept or bool(self.attributes)

    def __str__(self) -> str:
        parts = ["the label", "an overlap of the span" if self.overlap else "the exact span"]
        parts += ["the concept"] * self.concept + [f"the attribute {name}" for name in self.attributes]
        return f"{', '.join(parts[:-1])} and {parts[-1]}"

    def right(self, gold: Document, predicted: Document) -> set[Entity]:
        """Those of the predicted entities that are right."""
        expected, found = gold.entities or [], predicted.entities or []
        if self.overlap:
            pairs = _overlapping_partners(expected, found)
        else:
            annotated = {entity: entity for entity in expected}
            pairs = [(annotated[entity], entity) for entity in found if entity in annotated]
        return {answer for truth, answer in pairs if self._is_described_rightly(truth, answer)}

    def _is_described_rightly(self, truth: Entity, answer: Entity) -> bool:
        # A concept that the gold does not confirm is wrong, even where nobody linked the gold entity.
        concept_matters = self.concept and (concepts_of(truth) is not None or concepts_of(answer))
        if concept_matters and not is_linked_rightly(truth, answer):
            return False
        expected, answered = attributes_of(truth), attributes_of(answer)
        return all(expected.get(name, False) == answered.get(name, False) for name in self.attributes)


EXACT = Criterion()


def _overlapping_partners(expected: Sequence[Entity], found: Sequence[Entity]) -> list[tuple[Entity, Entity]]:
    """Pairs of a gold and a predicted entity, in which none is used twice.

    The best scored prediction chooses first, so whether one is right does not depend on the threshold.
    """
    choices: dict[Entity, list[Entity]] = defaultdict(list)
    for gold_number, found_number in sorted(overlapping_pairs(expected, found)):
        if expected[gold_number].label == found[found_number].label:
            choices[found[found_number]].append(expected[gold_number])
    partners: dict[Entity, Entity] = {}
    for answer in sorted(choices, key=lambda entity: -(entity.score or 0)):
        if free := [truth for truth in choices[answer] if truth not in partners]:
            partners[answer if answer in free else free[0]] = answer
    return list(partners.items())
