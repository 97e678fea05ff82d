"""Fitting a decision where validation is small."""

import numpy as np
import pytest

from nerkit import Coverage, Document, Entity
from nerkit.decision.calibration import Calibration, Thresholds
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.decision.fitting import Fitting, discontinuous_threshold, fit_decision
from nerkit.decision.platt import ANY_SOURCE, MEMORIZED
from nerkit.metrics.scoring import score_documents
from nerkit.modules.selectors.threshold import ThresholdSelector

WORD, GAPPED = ((0, 1),), ((0, 1), (4, 5))


def validation(line, count, seed=0, log_odds=(-3.9, 12)):
    """One candidate in each document, which is right as often as the line says."""
    rng = np.random.default_rng(seed)
    scores = 1 / (1 + np.exp(-rng.uniform(*log_odds, count)))
    right = rng.random(count) < [Calibration(line)(score, False) for score in scores]
    gold = [Document("a b c", [Entity("A", WORD)] * bool(is_right)) for is_right in right]
    return gold, [Candidates([Candidate("A", WORD, score)]) for score in scores]


def error_of(line, count, priors, seed):
    decision = fit_decision(ThresholdSelector(), *validation(line, count, seed), Fitting(priors=priors))
    scores = 1 / (1 + np.exp(-np.arange(12)))
    return np.mean([abs(decision.calibration(s, False) - Calibration(line)(s, False)) for s in scores])


def test_forty_candidates_calibrate_a_network_that_has_memorized_its_data():
    errors = [error_of((0.22, -0.8), 40, (MEMORIZED, ANY_SOURCE), seed) for seed in range(20)]
    assert np.quantile(errors, 0.9) < 0.06


@pytest.mark.parametrize("line", [(1.0, 0.0), (0.1, -1.0)])
def test_enough_data_overrules_the_prior(line):
    assert error_of(line, 3000, (MEMORIZED, ANY_SOURCE), seed=0) < 0.03


def test_calibrating_on_few_entities_does_not_change_which_are_kept():
    for seed in range(10):
        how = Fitting(priors=(MEMORIZED,))
        decision = fit_decision(ThresholdSelector(), *validation((0.25, -0.8), 40, seed), how)
        assert decision.calibration.lowest_reaching(decision.thresholds) == pytest.approx(0.5, abs=0.001)


def test_few_entities_still_move_a_threshold_that_would_keep_nothing():
    gold, candidates = validation((1.0, 5.0), 20, log_odds=(-2, -1))
    decision = fit_decision(ThresholdSelector(), gold, candidates, Fitting())
    assert all(decision(document, own).entities for document, own in zip(gold, candidates, strict=True))


def test_few_entities_still_raise_a_threshold_that_would_keep_what_is_hardly_ever_right():
    scores = [0.9] * 14 + [0.06] * 6
    gold = [Document("a b c", [Entity("A", WORD)] * (score > 0.5)) for score in scores]
    candidates = [Candidates([Candidate("A", WORD, score)]) for score in scores]
    decision = fit_decision(ThresholdSelector(), gold, candidates, Fitting(untuned=Thresholds(0.05, 0.05)))
    assert [own.entities for own in map(decision, gold, candidates)] == [own.entities for own in gold]


def test_the_threshold_of_discontinuous_entities_leaves_the_common_one_as_they_grow_in_number():
    def threshold(count):
        # One in four is found, so their F1 is 0.4, and asks for the threshold 0.2.
        gold = [Document("a b c", [Entity("A", GAPPED)])] * count
        found = [Document("a b c", [Entity("A", GAPPED, 0.3)] * (n % 4 == 0)) for n in range(count)]
        return discontinuous_threshold(gold, found, 0.5)

    assert [threshold(count) for count in (4, 48, 148, 152, 4000)] == [0.48, 0.35, 0.28, 0.27, 0.2]


def test_verdicts_calibrate_but_do_not_tune_the_threshold():
    gold, candidates = validation((0.5, -3.0), 1000)
    judged = Coverage(stretches=[], reviewed=[Entity("A", WORD)])
    verdicts = [Document(own.text, own.entities, annotated_only=judged) for own in gold]
    decision = fit_decision(ThresholdSelector(), verdicts, candidates, Fitting())
    assert decision.calibration.continuous == pytest.approx((0.5, -3.0), rel=0.25)
    assert decision.calibration.lowest_reaching(decision.thresholds) == pytest.approx(0.5, abs=0.01)


def test_a_second_threshold_that_a_model_has_outlasts_a_fit_to_few_entities():
    how = Fitting(second_threshold=True, untuned=Thresholds(0.5, 0.15))
    decision = fit_decision(ThresholdSelector(), *validation((0.5, -0.5), 40), how)
    assert decision.calibration.raw_thresholds(decision.thresholds) == pytest.approx((0.5, 0.15), abs=0.001)


def test_with_enough_calibrated_entities_the_threshold_is_half_of_the_f1():
    gold, candidates = validation((0.25, -0.8), 600)
    decision = fit_decision(ThresholdSelector(), gold, candidates, Fitting())
    f1 = score_documents(zip(gold, map(decision, gold, candidates), strict=True), [])["f1"]
    assert decision.thresholds.continuous == pytest.approx(f1 / 2, abs=0.015)
