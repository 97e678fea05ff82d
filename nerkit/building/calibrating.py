"""Fitting a saved model's decision again to new gold, and promising a precision on it."""

import copy
import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from nerkit.building.making import Fitted
from nerkit.data.document import Coverage, Document, Entity
from nerkit.data.entity_meta import attributes_of, concepts_of
from nerkit.data.io.problems import excerpt
from nerkit.decision.candidates import Candidates
from nerkit.decision.decision import Decision
from nerkit.decision.fitting import ENOUGH_TO_TUNE, Fitting, count_to_tune_on
from nerkit.decision.platt import ANY_SOURCE, prior_near
from nerkit.decision.promising import make_promise
from nerkit.errors import NerkitError
from nerkit.metrics.calibration import Calibration as CalibrationMetric
from nerkit.metrics.criterion import Criterion, Match
from nerkit.metrics.scoring import score_documents, without_false_recall
from nerkit.prediction.fitting import validate
from nerkit.prediction.predictor import Predictor

logger = logging.getLogger(__name__)

# A sentence is not always read alone as it was in its document, so a model may miss a few of its own rows.
_MOST_NOT_FOUND = 0.02


def refit(
    predictor: Predictor, gold: Sequence[Document], match: Match, min_precision: float | None
) -> Fitted:
    """A new decision for the predictor, with its scores on the gold and, if one is asked for, its promise."""
    gold = _for_shared_labels(gold, predictor.labels)
    # A score is that of the span alone, since a concept has a score of its own.
    criterion = Criterion(overlap=match == "overlap")
    earlier = predictor.decision
    selector = copy.copy(earlier.selector)
    selector.threshold = None
    how = Fitting(
        second_threshold=earlier.discontinuous_threshold is not None,
        priors=(prior_near(earlier.calibration.continuous), ANY_SOURCE),
        untuned=earlier.calibration.raw_thresholds(earlier.thresholds),
        criterion=criterion,
    )
    decision, scores, candidates = validate(Predictor(predictor.source, Decision(selector)), gold, how)
    _check_candidates(gold, candidates, promises=min_precision is not None)
    if (count := count_to_tune_on(gold)) < ENOUGH_TO_TUNE:
        logger.warning(
            "Tuning a threshold takes %d entities on which recall can be measured, and the data has %s. So "
            "the model finds the same entities as before, unless another threshold is better beyond chance.",
            ENOUGH_TO_TUNE,
            f"{count:,}",
        )
    predicted = list(map(decision, gold, candidates))
    report: dict[str, Any] = {"documents": len(gold), "validation": without_false_recall(scores)}
    if not criterion.overlap:
        before = list(map(earlier, gold, candidates))
        errors = {"before": _calibration_error(gold, before), "after": _calibration_error(gold, predicted)}
        report["calibration_error"] = errors
    if min_precision is not None:
        if match == "full":
            predicted = list(predictor.run_stages(predicted))
            criterion = _full_criterion(gold, predicted, predictor.attribute_names)
        promise, report["acceptance"] = make_promise(
            gold, predicted, predictor.labels, min_precision, criterion, decision.thresholds.continuous
        )
        decision = replace(decision, promise=promise)
    elif earlier.promise:
        logger.warning("The model's promise is dropped. To make it anew, add --min-precision.")
    return Fitted(decision, gold, report)


def _check_candidates(gold: Sequence[Document], candidates: Sequence[Candidates], promises: bool) -> None:
    """Refuse data that judges nothing of the model's, and a promise from a review of another model."""
    found = [{Entity(candidate.label, candidate.fragments) for candidate in own.found} for own in candidates]
    if not any(truth.covers(entity) for truth, own in zip(gold, found, strict=True) for entity in own):
        raise NerkitError(
            "The model finds nothing that the data can show to be right or wrong, so there is no score to "
            "calibrate. Give more documents, of the kind that it will tag."
        )
    # A corrected label leaves the place as it was.
    is_found = [
        entity.fragments in {candidate.fragments for candidate in own}
        for truth, own in zip(gold, found, strict=True)
        if truth.has_only_verdicts and truth.annotated_only
        for entity in truth.annotated_only.reviewed
    ]
    if promises and is_found.count(False) > _MOST_NOT_FOUND * len(is_found):
        raise NerkitError(
            f"The model does not find {is_found.count(False):,} of the {len(is_found):,} reviewed entities, "
            "so another model seems to have written the table. It would hide this one's errors in other "
            "sentences. Have this model's own predictions reviewed, or give fully annotated documents."
        )
    if promises and is_found:
        logger.warning(
            "A promise from verdicts holds only if this very model wrote the table, and no row was deleted "
            "for its score or its verdict."
        )


def _for_shared_labels(gold: Sequence[Document], model_labels: Sequence[str]) -> list[Document]:
    """The gold, cut down to the labels that both it and the model have.

    A label that the data lacks was probably not annotated. To count it as wrong would drag all scores down.
    """
    present = {entity.label for document in gold for entity in document.entities or ()}
    judged = {e.label for own in gold if own.annotated_only for e in own.annotated_only.reviewed}
    shared = (present | judged) & set(model_labels)
    if not shared:
        raise NerkitError(
            f"The data has the labels {_listed(present)}, and the model {_listed(model_labels)}. "
            "Give the data's labels the model's names, with --rename OLD=NEW."
        )
    if unknown := present - shared:
        logger.warning("The model lacks the labels %s, whose entities are left out.", _listed(unknown))
    if absent := set(model_labels) - shared:
        logger.warning(
            "The data has no entity labelled %s, and is taken as not annotated for that.", _listed(absent)
        )

    def cut_down(document: Document) -> Document:
        coverage = document.annotated_only or Coverage()
        if absent:
            labels = shared if coverage.labels is None else shared.intersection(coverage.labels)
            coverage = replace(coverage, labels=list(labels))
        entities = [entity for entity in document.entities or () if entity.label in shared]
        return replace(document, entities=entities, annotated_only=coverage)

    return list(map(cut_down, gold))


def _full_criterion(
    gold: Sequence[Document], predicted: Sequence[Document], known: Collection[str]
) -> Criterion:
    """Asks for all that the model says of an entity, or is ``known`` to say, and the gold can check."""
    gold_has_concepts, annotated = _what_is_described(gold)
    model_has_concepts, answered = _what_is_described(predicted)
    answered.update(known)
    criterion = Criterion(
        concept=gold_has_concepts and model_has_concepts, attributes=sorted(annotated & answered)
    )
    if not criterion.reads_meta:
        raise NerkitError(
            "With --match full, concepts and attributes must be right too, but the model and the data have "
            "none in common. Give data that has them and a model that predicts them, or use --match exact."
        )
    unchecked = ["concepts"] * (gold_has_concepts != model_has_concepts) + sorted(annotated ^ answered)
    if unchecked:
        logger.warning(
            "The promise does not cover %s, which the data or the model lacks.", _listed(unchecked)
        )
    return criterion


def _what_is_described(documents: Sequence[Document]) -> tuple[bool, set[str]]:
    """Whether any entity is linked, and the names of all attributes."""
    entities = [entity for document in documents for entity in document.entities or ()]
    has_concepts = any(concepts_of(entity) is not None for entity in entities)
    return has_concepts, {name for entity in entities for name in attributes_of(entity)}


def _calibration_error(gold: Sequence[Document], predicted: Sequence[Document]) -> float | None:
    scores = score_documents(zip(gold, predicted, strict=True), [CalibrationMetric()])
    return scores.get("calibration", {}).get("error")


def _listed(names: Collection[str]) -> str:
    return ", ".join(map(excerpt, sorted(names)))
