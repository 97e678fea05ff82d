"""A promise must be false in at most 5% of samples, also where that is hardest."""

import numpy as np
import pytest

from nerkit.decision.precision_tests import RISK, Cuts, fewest_entities

TARGET = 0.9


def sample(rng, chance, documents, per_document=1, together=0.0):
    """Scores from 0 to 1. With the chance ``together``, a document's entities share one throw of the dice."""
    numbers = np.repeat(np.arange(documents), per_document)
    scores = rng.random(len(numbers))
    shared = (rng.random(documents) < together)[numbers]
    throws = np.where(shared, rng.random(documents)[numbers], rng.random(len(numbers)))
    return scores, throws < chance(scores), numbers


def threshold_of(scores, right, documents):
    cuts = Cuts.of(scores, right, documents)
    position = cuts.lowest_passing(TARGET)
    return None if position is None else cuts.thresholds[position]


@pytest.mark.parametrize(
    ("documents", "per_document", "together"), [(1000, 1, 0), (200, 10, 0.3), (60, 20, 1), (12, 50, 1)]
)
def test_a_precision_just_under_the_target_at_every_threshold_is_seldom_promised(
    documents, per_document, together
):
    rng = np.random.default_rng(0)
    samples = (sample(rng, lambda _: TARGET - 0.001, documents, per_document, together) for _ in range(300))
    assert np.mean([threshold_of(*own) is not None for own in samples]) <= RISK


def test_the_threshold_is_safe_and_near_the_lowest_that_would_do():
    rng = np.random.default_rng(0)
    # The mean chance above a threshold t is 0.75 + t / 4, which is the target at 0.6.
    found = [threshold_of(*sample(rng, lambda s: 0.5 + s / 2, 500, 4)) or 1 for _ in range(200)]
    assert np.mean(np.array(found) < 0.6) <= RISK
    assert 1 - np.mean(found) > 2 / 3 * (1 - 0.6)


def test_without_an_error_it_takes_as_many_documents_as_it_says():
    fewest = fewest_entities(TARGET)
    for count, passes in ((fewest - 1, False), (fewest, True)):
        all_right = np.ones(count), np.ones(count, bool), np.arange(count)
        assert (threshold_of(*all_right) is not None) == passes


def test_many_entities_in_a_few_documents_promise_nothing():
    assert threshold_of(np.ones(900), np.ones(900, bool), np.arange(900) % 3) is None
    assert threshold_of(np.ones(900), np.arange(900) > 9, np.arange(900) % 19) is None


def test_the_amount_of_data_that_it_asks_for_is_enough():
    scores, right, documents = np.ones(20), np.arange(20) != 0, np.arange(20)
    times = int(Cuts.of(scores, right, documents).times_needed(TARGET))
    assert threshold_of(np.tile(scores, times), np.tile(right, times), np.arange(20 * times)) == 1
    half = times // 2
    assert threshold_of(np.tile(scores, half), np.tile(right, half), np.arange(20 * half)) is None


def test_no_amount_of_data_helps_a_label_that_is_too_often_wrong():
    assert Cuts.of(np.ones(100), np.arange(100) % 5 != 0, np.arange(100)).times_needed(TARGET) is None
