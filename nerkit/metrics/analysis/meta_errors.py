"""Errors in the concepts and attributes of entities whose span is right."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nerkit.data.document import Entity
from nerkit.data.entity_meta import attributes_of, concepts_of
from nerkit.data.entity_words import attribute_in_words, concept_in_words
from nerkit.metrics.analysis.outcomes import Outcome
from nerkit.metrics.linking import is_linked_rightly

WRONG_CONCEPT, WRONG_ATTRIBUTE = "wrong concept", "wrong attribute"


def meta_error_kinds(scores: Mapping[str, Any]) -> list[str]:
    """The kinds that a system with these scores can have."""
    return [
        kind for kind, key in ((WRONG_CONCEPT, "linking"), (WRONG_ATTRIBUTE, "by_attribute")) if key in scores
    ]


def with_meta_errors(outcomes: Iterable[Outcome], scores: Mapping[str, Any]) -> Iterator[Outcome]:
    """The outcomes, with one or two errors in place of each correct one whose ``meta`` is wrong.

    Only what the system's ``scores`` cover is compared, so that the errors agree with them.
    """
    for outcome in outcomes:
        errors = []
        if outcome.kind == "correct" and outcome.gold and outcome.predicted:
            errors = list(_errors(outcome.gold, outcome.predicted, scores))
        yield from errors or [outcome]


def _errors(gold: Entity, predicted: Entity, scores: Mapping[str, Any]) -> Iterator[Outcome]:
    if "linking" in scores and concepts_of(gold) is not None and not is_linked_rightly(gold, predicted):
        values = (concept_in_words(gold, every_id=True), concept_in_words(predicted) or "not linked")
        yield Outcome(WRONG_CONCEPT, gold, predicted, values)
    expected, answered = attributes_of(gold), attributes_of(predicted)
    wrong = [
        name
        for name in sorted({*expected, *answered}.intersection(scores.get("by_attribute", ())))
        if expected.get(name, False) != answered.get(name, False)
    ]
    if wrong:
        yield Outcome(
            WRONG_ATTRIBUTE, gold, predicted, (_attributes(gold, wrong), _attributes(predicted, wrong))
        )


def _attributes(entity: Entity, names: Iterable[str]) -> str:
    values = attributes_of(entity)
    return ", ".join(attribute_in_words(name, values.get(name, False)) for name in names)
