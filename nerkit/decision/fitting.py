"""Fitting a decision's calibration and thresholds to validation data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from nerkit.data.document import Document, Entity
from nerkit.decision.calibration import Calibration, Thresholds, logit
from nerkit.decision.candidates import Candidates
from nerkit.decision.decision import UNTUNED_THRESHOLD, Decision
from nerkit.decision.platt import ANY_SOURCE, Line, Prior, fit_line, prior_near
from nerkit.metrics.criterion import EXACT, Criterion
from nerkit.modules.selectors.base import Selector

CANDIDATE_FLOOR = 0.02
"""Entities are collected down to this score, for fitting and for the report's curves."""

ENOUGH_TO_TUNE = 150
"""On fewer validation entities than this, the epoch or the threshold with the best F1 is mostly luck."""

_UNTUNED = Thresholds(UNTUNED_THRESHOLD, UNTUNED_THRESHOLD)
_THRESHOLDS = np.arange(5, 96) / 100
# The standard deviation of the Gaussian that smooths F1 over neighbouring thresholds.
_SMOOTHING = 0.05
_LOWEST_DISCONTINUOUS_THRESHOLD = 0.15
# With this many discontinuous gold entities, their threshold goes half of the way from the common one.
# One that is tuned on few of them alone can lose several points of their F1.
_HALF_WAY = 50


@dataclass(frozen=True, kw_only=True)
class Fitting:
    """How to fit a decision.

    Attributes:
        calibrate: Whether to fit a calibration, or to leave the scores raw.
        second_threshold: Whether discontinuous entities may get a lower threshold of their own.
        priors: What the calibration is likely to be.
        untuned: The raw scores that stay the thresholds where the data is too little to choose others.
        criterion: What counts as right.
    """

    calibrate: bool = True
    second_threshold: bool = False
    priors: Sequence[Prior] = (ANY_SOURCE,)
    untuned: Thresholds = _UNTUNED
    criterion: Criterion = EXACT


class _Outcome(NamedTuple):
    score: float
    discontinuous: bool
    right: bool
    document: int


def count_to_tune_on(gold: Sequence[Document]) -> int:
    """The entities that count towards `ENOUGH_TO_TUNE`."""
    return len(_entities_to_find(gold))


def fitting_floor(selector: Selector) -> float:
    """The raw score down to which `fit_decision` needs candidates."""
    return Decision(selector).with_threshold(CANDIDATE_FLOOR).floor()


def fit_decision(
    selector: Selector, gold: Sequence[Document], candidates: Sequence[Candidates], how: Fitting
) -> Decision:
    """Fit a decision to the candidates that a source found in validation data.

    Args:
        selector: The decision's selector. If it has a threshold already, no threshold is tuned.
        gold: The validation documents. Of a partly annotated one, only what was annotated counts.
        candidates: Those of each document, down to `fitting_floor`.
        how: What to fit.
    """
    lenient = Decision(selector).with_threshold(CANDIDATE_FLOOR)
    found = [lenient(document, own) for document, own in zip(gold, candidates, strict=True)]
    calibration = fit_calibration(gold, found, how.priors, how.criterion) if how.calibrate else Calibration()
    decision = Decision(selector, calibration)
    if selector.threshold is not None:
        return decision
    found = [_calibrated(document, calibration) for document in found]
    # A lower threshold would admit candidates that were not collected, and would seem to cost nothing.
    lowest = calibration(CANDIDATE_FLOOR, discontinuous=False)
    untuned = calibration(how.untuned.continuous, discontinuous=False)
    common = best_threshold(gold, found, lowest, untuned, how.criterion, how.calibrate)
    own = None
    if how.second_threshold:
        start = common
        if count_to_tune_on(gold) < ENOUGH_TO_TUNE:
            start = min(common, calibration(how.untuned.discontinuous, discontinuous=True))
        own = discontinuous_threshold(gold, found, start, how.criterion) or (
            start if start < common else None
        )
    return replace(decision.with_threshold(common), discontinuous_threshold=own)


def fit_calibration(
    gold: Sequence[Document],
    found: Sequence[Document],
    priors: Sequence[Prior] = (ANY_SOURCE,),
    criterion: Criterion = EXACT,
) -> Calibration:
    """The calibration under which the scores in ``found`` are the chances of being right."""

    def line_of(outcomes: Sequence[_Outcome], priors: Sequence[Prior]) -> Line:
        log_odds = np.array([logit(outcome.score) for outcome in outcomes], float)
        right = np.array([outcome.right for outcome in outcomes], float)
        return fit_line(log_odds, right, np.array([outcome.document for outcome in outcomes], int), priors)

    outcomes = _outcomes(gold, found, criterion)
    if not outcomes:
        return Calibration()
    discontinuous = [outcome for outcome in outcomes if outcome.discontinuous]
    if not discontinuous or sum(outcome.right for outcome in outcomes) < ENOUGH_TO_TUNE:
        # There is too little to tell the two kinds apart.
        shared = line_of(outcomes, priors)
        return Calibration(shared, shared)
    line = line_of([outcome for outcome in outcomes if not outcome.discontinuous], priors)
    return Calibration(line, line_of(discontinuous, [prior_near(line)]))


def best_threshold(
    gold: Sequence[Document],
    found: Sequence[Document],
    lowest: float = 0.0,
    untuned: float = UNTUNED_THRESHOLD,
    criterion: Criterion = EXACT,
    is_calibrated: bool = False,
) -> float:
    """The threshold with the best F1, smoothed so that luck on a few entities does not choose it.

    With calibrated scores, F1 is highest at a threshold of half that F1. That is steadier than a search, so
    it is taken unless the search does better beyond chance.

    Args:
        gold: The validation documents.
        found: Their candidates, as entities with the scores that the threshold will be applied to.
        lowest: The score down to which ``found`` is complete. No threshold under it is chosen.
        untuned: With too few entities to tune on, this stays unless another is better beyond chance.
            For calibrated scores, it is raised to at least a quarter of the best F1.
        criterion: What counts as right.
        is_calibrated: Whether the scores are probabilities.
    """
    outcomes = _searched(_outcomes(gold, found, criterion), gold)
    scores = np.array([outcome.score for outcome in outcomes], float)  # (found,)
    right = np.array([outcome.right for outcome in outcomes], bool)  # (found,)
    if not right.any():
        return untuned
    gold_count = count_to_tune_on(gold)

    def f1_at(thresholds: np.ndarray) -> np.ndarray:
        kept = scores >= thresholds[:, None]  # (thresholds, found)
        return np.asarray(2 * (kept & right).sum(1) / np.maximum(gold_count + kept.sum(1), 1))

    f1 = f1_at(_THRESHOLDS)  # (thresholds,)
    distances = (_THRESHOLDS[:, None] - _THRESHOLDS) / _SMOOTHING  # (thresholds, thresholds)
    weights = np.exp(-(distances**2) / 2)
    smoothed = weights @ f1 / weights.sum(1)
    # Among thresholds that do equally well, take the one nearest to a half.
    tie_break = 1e-4 * abs(_THRESHOLDS - 0.5)
    is_known = min(lowest, _THRESHOLDS[-1]) <= _THRESHOLDS
    best = np.where(is_known, smoothed - tie_break, -1).argmax()

    if gold_count < ENOUGH_TO_TUNE or f1[best] == 0:
        # Far under half of F1, calibrated scores themselves say that the entities cost more than they gain.
        expected = max(untuned, round(float(smoothed[best]) / 4, 2)) if is_calibrated else untuned
    elif is_calibrated:
        expected = max(round(float(smoothed[best]) / 2, 2), float(_THRESHOLDS[is_known][0]))
    else:
        return float(_THRESHOLDS[best])
    gain = f1[best] - f1_at(np.array([expected]))[0]
    # Twice the largest standard error that a rate on so many entities can have.
    chance = 1 / math.sqrt(max(gold_count, 1))
    return float(_THRESHOLDS[best]) if gain > chance else expected


def discontinuous_threshold(
    gold: Sequence[Document], found: Sequence[Document], common: float, criterion: Criterion = EXACT
) -> float | None:
    """A threshold under the ``common`` one, if the F1 of discontinuous entities alone asks for it.

    It goes towards half of that F1. The fewer they are, the nearer it stays to the common threshold.
    """
    outcomes = _searched(_outcomes(gold, found, criterion), gold)
    outcomes = sorted((own for own in outcomes if own.discontinuous), key=lambda outcome: -outcome.score)
    gold_count = sum(entity.discontinuous for entity in _entities_to_find(gold))
    right_so_far = accumulate(outcome.right for outcome in outcomes)
    best_f1 = max((2 * right / (gold_count + kept) for kept, right in enumerate(right_so_far, 1)), default=0)
    own = max(best_f1 / 2, _LOWEST_DISCONTINUOUS_THRESHOLD)
    trust = gold_count / (gold_count + _HALF_WAY)
    lowering = round(trust * (common - own), 2)
    return round(common - lowering, 4) if best_f1 and lowering > 0 else None


def above(document: Document, thresholds: Thresholds) -> Document:
    """A copy with only the entities that reach the thresholds."""
    kept = [e for e in document.entities or () if thresholds.keep(e.score or 0, e.discontinuous)]
    return replace(document, entities=document.entities and kept)


def _calibrated(document: Document, calibration: Calibration) -> Document:
    entities = [replace(e, score=calibration(e.score or 0, e.discontinuous)) for e in document.entities or ()]
    return replace(document, entities=entities)


def _entities_to_find(gold: Sequence[Document]) -> list[Entity]:
    """The gold entities over which recall is counted."""
    searched = (document for document in gold if not document.has_only_verdicts)
    return [entity for document in searched for entity in filter(document.covers, document.entities or ())]


def _searched(outcomes: Sequence[_Outcome], gold: Sequence[Document]) -> list[_Outcome]:
    """The outcomes that bear on F1. A reviewer's verdicts can calibrate, but say nothing of recall."""
    return [outcome for outcome in outcomes if not gold[outcome.document].has_only_verdicts]


def _outcomes(gold: Sequence[Document], found: Sequence[Document], criterion: Criterion) -> list[_Outcome]:
    """What was found in the annotated parts.

    Elsewhere a candidate can be shown right but never wrong. To count it would inflate every score.
    """
    outcomes = []
    for number, (truth, document) in enumerate(zip(gold, found, strict=True)):
        right = criterion.right(truth, document)
        covered = filter(truth.covers, document.entities or ())
        outcomes += [_Outcome(e.score or 0, e.discontinuous, e in right, number) for e in covered]
    return outcomes
