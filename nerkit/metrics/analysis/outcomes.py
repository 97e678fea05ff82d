"""What became of each gold entity and each prediction."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from nerkit.data.document import Document, Entity
from nerkit.data.structure import overlapping_pairs

ERROR_KINDS = ("wrong label", "wrong boundary", "missing fragment", "extra fragment", "missed", "spurious")


@dataclass(frozen=True)
class Outcome:
    """``kind`` is "correct" or one of `ERROR_KINDS`. Only "missed" and "spurious" lack a side.

    For an error in a concept or an attribute, ``values`` has what the gold and the prediction say, in words.
    """

    kind: str
    gold: Entity | None
    predicted: Entity | None
    values: tuple[str, str] = ("", "")

    @property
    def entities(self) -> list[Entity]:
        return [entity for entity in (self.gold, self.predicted) if entity is not None]


def find_outcomes(gold: Document, predicted: Document) -> list[Outcome]:
    """Put every entity in one outcome, pairing each wrong prediction with the gold that it is most like."""
    unmatched = {entity: entity for entity in predicted.entities or ()}
    outcomes, missed = [], []
    for entity in gold.entities or ():
        if entity in unmatched:
            outcomes.append(Outcome("correct", entity, unmatched.pop(entity)))
        else:
            missed.append(entity)

    wrong = list(unmatched)
    pairs = [(missed[i], wrong[j]) for i, j in sorted(overlapping_pairs(missed, wrong))]
    paired: set[Entity] = set()
    for pair in sorted(pairs, key=lambda pair: -_likeness(*pair)):
        if paired.isdisjoint(pair) and (kind := _kind(*pair)):
            paired.update(pair)
            outcomes.append(Outcome(kind, *pair))
    outcomes += [Outcome("missed", entity, None) for entity in missed if entity not in paired]
    outcomes += [Outcome("spurious", None, entity) for entity in wrong if entity not in paired]
    return outcomes


def confusions(outcomes: Iterable[Outcome]) -> Counter[tuple[str | None, str | None]]:
    """Counts by (gold label, predicted label). None stands for no entity with the same fragments."""
    counts: Counter[tuple[str | None, str | None]] = Counter()
    for outcome in outcomes:
        gold, predicted = (entity.label if entity else None for entity in (outcome.gold, outcome.predicted))
        if outcome.kind in ("correct", "wrong label", "missed", "spurious"):
            counts[gold, predicted] += 1
        else:
            counts.update([(gold, None), (None, predicted)])
    return counts


def _kind(gold: Entity, predicted: Entity) -> str | None:
    if gold.label != predicted.label:
        return "wrong label" if gold.fragments == predicted.fragments else None
    if _has_untouched_fragment(gold, predicted):
        return "missing fragment"
    return "extra fragment" if _has_untouched_fragment(predicted, gold) else "wrong boundary"


def _has_untouched_fragment(entity: Entity, other: Entity) -> bool:
    return any(all(end <= a or b <= start for a, b in other.fragments) for start, end in entity.fragments)


def _likeness(one: Entity, other: Entity) -> float:
    """Intersection over union, in characters."""
    shared = sum(max(0, min(b, d) - max(a, c)) for a, b in one.fragments for c, d in other.fragments)
    return shared / (sum(end - start for start, end in (*one.fragments, *other.fragments)) - shared)
