"""Evidence from models: where one that did not see a document confidently disagrees with its annotations."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from nerkit.annotation.auditing.findings import Finding
from nerkit.data.document import Document, Entity
from nerkit.data.structure import overlapping_pairs
from nerkit.metrics.analysis.outcomes import Outcome, find_outcomes

# Not a model's own threshold, which is tuned for F1 and may keep what is more likely wrong than right.
_CONFIDENT = 0.5
# A model misses most entities whose words it has never seen, so a miss is weaker evidence than a prediction.
_WEIGHT_OF_A_MISS = 0.5


def find_disagreements(documents: Sequence[Document], candidates: Mapping[int, Document]) -> list[Finding]:
    """The findings, to be passed to `rank`.

    Args:
        documents: The annotated data.
        candidates: By a document's position, the scored candidates of a model that did not train on it.
    """
    outcomes = {position: _outcomes(documents[position], found) for position, found in candidates.items()}
    recall = _recall_by_label([outcome for own in outcomes.values() for outcome in own])
    return [
        finding
        for position, own in outcomes.items()
        for finding in _findings(position, own, candidates[position].entities or [], recall)
    ]


def _outcomes(document: Document, candidates: Document) -> list[Outcome]:
    marked = set(document.entities or ())
    confident = [
        entity
        for entity in candidates.entities or ()
        if _score(entity) >= _CONFIDENT and (entity in marked or document.covers(entity))
    ]
    return find_outcomes(document, replace(candidates, entities=confident))


def _recall_by_label(outcomes: Sequence[Outcome]) -> dict[str, float]:
    marked = Counter(outcome.gold.label for outcome in outcomes if outcome.gold)
    found = Counter(outcome.gold.label for outcome in outcomes if outcome.gold and outcome.kind == "correct")
    return {label: found[label] / count for label, count in marked.items()}


def _findings(
    position: int, outcomes: Sequence[Outcome], candidates: Sequence[Entity], recall: Mapping[str, float]
) -> Iterator[Finding]:
    score_of = {candidate: _score(candidate) for candidate in candidates}
    missed = [outcome.gold for outcome in outcomes if outcome.gold and not outcome.predicted]
    for entity, best in zip(missed, _best_overlapping_scores(missed, candidates), strict=True):
        # Missing an entity means nothing for a label that the models never find.
        if best < _CONFIDENT and recall[entity.label] > 0:
            reason = (
                "A model that did not see this document finds no entity here, "
                f"and such models find {recall[entity.label]:.0%} of the {entity.label} entities."
            )
            score = _WEIGHT_OF_A_MISS * recall[entity.label] * (1 - best)
            yield Finding(position, entity, None, score, (reason,))

    for outcome in outcomes:
        marked, predicted = outcome.gold, outcome.predicted
        if predicted is None or outcome.kind == "correct":
            continue
        reason = (
            f"A model that did not see this document gives “{predicted.text}” "
            f"a score of {_score(predicted):.2f} as {predicted.label}."
        )
        belief_in_marked = score_of.get(marked, 0.0) if marked else 0.0
        yield Finding(position, marked, predicted, _score(predicted) * (1 - belief_in_marked), (reason,))


def _best_overlapping_scores(entities: Sequence[Entity], candidates: Sequence[Entity]) -> list[float]:
    """For each entity, the highest score of a candidate that shares a character with it, or 0."""
    best = [0.0] * len(entities)
    for entity, candidate in overlapping_pairs(entities, candidates):
        best[entity] = max(best[entity], _score(candidates[candidate]))
    return best


def _score(candidate: Entity) -> float:
    return 1.0 if candidate.score is None else candidate.score
