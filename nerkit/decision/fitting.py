"""Fitting a decision's calibration and thresholds to validation data."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from nerkit.data.document import Document, Entity
from nerkit.decision.calibration import Calibration, Thresholds, logit
from nerkit.decision.candidates import Candidates
from nerkit.decision.decision import Decision
from nerkit.modules.selectors.base import Selector

CANDIDATE_FLOOR = 0.02
"""Entities are collected down to this score, for fitting and for the report's curves."""

_THRESHOLDS = np.arange(5, 96) / 100
# The standard deviation of the Gaussian that smooths F1 over neighbouring thresholds.
_SMOOTHING = 0.05
_PRIOR_SCORES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
_PRIOR_WEIGHT = 4.0
_LEAST_SLOPE = 0.2
_LOWEST_DISCONTINUOUS_THRESHOLD = 0.15
_IDENTITY = (1.0, 0.0)


class _Outcome(NamedTuple):
    score: float
    discontinuous: bool
    right: bool


def fitting_floor(selector: Selector) -> float:
    """The raw score down to which `fit_decision` needs candidates."""
    return Decision(selector).with_threshold(CANDIDATE_FLOOR).floor()


def fit_decision(
    selector: Selector,
    gold: Sequence[Document],
    candidates: Sequence[Candidates],
    *,
    calibrate: bool,
    second_threshold: bool,
) -> Decision:
    """Fit a decision to the candidates that a source found in validation data.

    Args:
        selector: The decision's selector. If it has a threshold already, no threshold is tuned.
        gold: The validation documents. Of a partly annotated one, only what was annotated counts.
        candidates: Those of each document, down to `fitting_floor`.
        calibrate: Whether to fit a calibration, or to leave the scores raw.
        second_threshold: Whether discontinuous entities may get a lower threshold of their own.
    """
    lenient = Decision(selector).with_threshold(CANDIDATE_FLOOR)
    found = [lenient(document, own) for document, own in zip(gold, candidates, strict=True)]
    decision = Decision(selector, fit_calibration(gold, found) if calibrate else Calibration())
    if selector.threshold is not None:
        return decision
    found = [_calibrated(document, decision.calibration) for document in found]
    # A lower threshold would admit candidates that were not collected, and would seem to cost nothing.
    lowest = decision.calibration(CANDIDATE_FLOOR, discontinuous=False)
    threshold = best_threshold(gold, found, lowest)
    own_threshold = discontinuous_threshold(gold, found, threshold) if second_threshold else None
    return replace(decision.with_threshold(threshold), discontinuous_threshold=own_threshold)


def fit_calibration(gold: Sequence[Document], found: Sequence[Document]) -> Calibration:
    """The calibration under which the scores in ``found`` are the chances of being in ``gold``."""
    outcomes = _outcomes(gold, found)
    return Calibration(
        continuous=_fit_line([outcome for outcome in outcomes if not outcome.discontinuous]),
        discontinuous=_fit_line([outcome for outcome in outcomes if outcome.discontinuous]),
    )


def best_threshold(gold: Sequence[Document], found: Sequence[Document], lowest: float = 0.0) -> float:
    """The threshold with the best F1, smoothed so that luck on a few entities does not choose it.

    ``lowest`` is the score down to which ``found`` is complete. No threshold under it is chosen.
    """
    outcomes = _outcomes(gold, found)
    scores = np.array([outcome.score for outcome in outcomes], float)  # (found,)
    right = np.array([outcome.right for outcome in outcomes], bool)  # (found,)
    if not right.any():
        return 0.5
    gold_count = len(_covered_entities(gold))
    kept = scores >= _THRESHOLDS[:, None]  # (thresholds, found)
    f1 = 2 * (kept & right).sum(1) / (gold_count + kept.sum(1))  # (thresholds,)

    distances = (_THRESHOLDS[:, None] - _THRESHOLDS) / _SMOOTHING  # (thresholds, thresholds)
    weights = np.exp(-(distances**2) / 2)
    smoothed = weights @ f1 / weights.sum(1)
    # Among thresholds that do equally well, take the one nearest to a half.
    tie_break = 1e-4 * abs(_THRESHOLDS - 0.5)
    is_known = min(lowest, _THRESHOLDS[-1]) <= _THRESHOLDS
    return float(_THRESHOLDS[np.where(is_known, smoothed - tie_break, -1).argmax()])


def discontinuous_threshold(
    gold: Sequence[Document], found: Sequence[Document], common: float
) -> float | None:
    """A threshold under the ``common`` one, if the F1 of discontinuous entities alone asks for it.

    With calibrated scores, F1 is highest at a threshold of half that F1. A search among so few entities
    would be less steady.
    """
    outcomes = [outcome for outcome in _outcomes(gold, found) if outcome.discontinuous]
    outcomes.sort(key=lambda outcome: -outcome.score)
    gold_count = sum(entity.discontinuous for entity in _covered_entities(gold))
    right_so_far = accumulate(outcome.right for outcome in outcomes)
    best_f1 = max((2 * right / (gold_count + kept) for kept, right in enumerate(right_so_far, 1)), default=0)
    threshold = max(round(best_f1 / 2, 2), _LOWEST_DISCONTINUOUS_THRESHOLD)
    return threshold if best_f1 and threshold < common else None


def above(document: Document, thresholds: Thresholds) -> Document:
    """A copy with only the entities that reach the thresholds."""
    kept = [e for e in document.entities or () if thresholds.keep(e.score or 0, e.discontinuous)]
    return replace(document, entities=kept)


def _calibrated(document: Document, calibration: Calibration) -> Document:
    entities = [replace(e, score=calibration(e.score or 0, e.discontinuous)) for e in document.entities or ()]
    return replace(document, entities=entities)


def _covered_entities(gold: Sequence[Document]) -> list[Entity]:
    return [entity for document in gold for entity in filter(document.covers, document.entities or ())]


def _outcomes(gold: Sequence[Document], found: Sequence[Document]) -> list[_Outcome]:
    """What was found in the annotated parts.

    Elsewhere a candidate can be shown right but never wrong. To count it would inflate every score.
    """
    outcomes = []
    for truth, document in zip(gold, found, strict=True):
        expected = set(truth.entities or ())
        covered = filter(truth.covers, document.entities or ())
        outcomes += [_Outcome(e.score or 0, e.discontinuous, e in expected) for e in covered]
    return outcomes


def _fit_line(outcomes: Sequence[_Outcome]) -> tuple[float, float]:
    """The slope and the intercept of Platt scaling."""
    # Imported here, since it takes a second and only training needs it.
    from sklearn.linear_model import LogisticRegression

    if not outcomes:
        return _IDENTITY
    scores = [outcome.score for outcome in outcomes]
    right = [outcome.right for outcome in outcomes]
    weights = [1.0] * len(outcomes)
    # Made-up outcomes that are right as often as their scores say steady the line when data is scarce.
    for is_right, shares in ((True, _PRIOR_SCORES), (False, 1 - _PRIOR_SCORES)):
        scores += list(_PRIOR_SCORES)
        right += [is_right] * len(_PRIOR_SCORES)
        weights += list(_PRIOR_WEIGHT * shares)
    fitted = LogisticRegression(C=1e4).fit([[logit(score)] for score in scores], right, weights)
    slope = float(fitted.coef_[0, 0])
    intercept = float(fitted.intercept_[0])
    # Scores that say next to nothing are left alone: such a line would flatten or reverse their order.
    return (round(slope, 4), round(intercept, 4)) if slope >= _LEAST_SLOPE else _IDENTITY
