import numpy as np
import pytest
from hypothesis import given, settings

from nerkit.metrics.analysis.outcomes import confusions, find_outcomes
from nerkit.metrics.analysis.resampling import SAMPLES, difference_intervals, f1_intervals, p_values
from nerkit.metrics.analysis.thresholds import counts_by_threshold
from nerkit.metrics.counts import Counts
from tests.documents import annotated, document_pairs

TEXT = "severe joint and muscle pain"


@pytest.mark.parametrize(
    ("gold", "predicted", "kinds"),
    [
        ([("A", "pain")], [("A", "pain")], ["correct"]),
        ([("A", "pain")], [("B", "pain")], ["wrong label"]),
        ([("A", "pain")], [("A", "muscle pain")], ["wrong boundary"]),
        ([("A", "joint", "pain")], [("A", "joint and muscle pain")], ["wrong boundary"]),
        ([("A", "joint", "pain")], [("A", "pain")], ["missing fragment"]),
        ([("A", "pain")], [("A", "joint", "pain")], ["extra fragment"]),
        ([("A", "pain")], [("B", "muscle pain")], ["missed", "spurious"]),
        ([("A", "pain"), ("A", "muscle pain")], [("A", "pain")], ["correct", "missed"]),
        ([("A", "pain")], [("A", "muscle pain"), ("B", "pain")], ["wrong label", "spurious"]),
    ],
)
def test_kinds_of_error(gold, predicted, kinds):
    assert [o.kind for o in find_outcomes(annotated(TEXT, *gold), annotated(TEXT, *predicted))] == kinds


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(document_pairs())
def test_every_entity_has_one_outcome_and_one_place_in_the_matrix(pair):
    outcomes = find_outcomes(*pair)
    matrix = confusions(outcomes)
    for side, found in enumerate(([o.gold for o in outcomes], [o.predicted for o in outcomes])):
        assert sorted(map(repr, filter(None, found))) == sorted(map(repr, pair[side].entities))
        for label in "AB":
            total = sum(count for labels, count in matrix.items() if labels[side] == label)
            assert total == sum(entity.label == label for entity in pair[side].entities)


def one_entity_a_document(correct):
    return np.array([[[1, 1, right]] for right in correct], dtype=float)


def test_the_interval_agrees_with_the_binomial_one():
    [interval] = f1_intervals(one_entity_a_document([1] * 320 + [0] * 80))
    assert interval == pytest.approx([0.8 - 1.96 * 0.02, 0.8 + 1.96 * 0.02], abs=0.006)


def test_an_empty_slice_has_no_interval():
    assert np.isnan(f1_intervals(np.zeros((3, 1, 3)))).all()


def test_the_paired_test_agrees_with_the_exact_sign_test():
    first = one_entity_a_document([1] * 2 + [0] * 8 + [1] * 40)
    second = one_entity_a_document([0] * 2 + [1] * 8 + [1] * 40)
    assert p_values(first, second) == pytest.approx([2 * (1 + 10 + 45) / 1024], abs=0.02)
    assert p_values(first, first) == [1]
    assert p_values(first * [1, 1, 0], second) == [1 / (SAMPLES + 1)]


def test_the_interval_of_a_difference_is_paired():
    first, second = one_entity_a_document([1, 0] * 50), one_entity_a_document([1] * 20 + [1, 0] * 40)
    assert difference_intervals(first, first).tolist() == [[0, 0]]
    [(low, high)] = difference_intervals(first, second)
    assert 0.03 < low < 0.1 < high < 0.18


def test_counts_by_threshold():
    gold = annotated(TEXT, ("A", "pain"), ("A", "joint"))
    curve = counts_by_threshold([(gold, annotated(TEXT, ("A", "pain", 0.9), ("A", "muscle", 0.305)))])
    assert (min(curve), max(curve)) == (0.3, 0.9)
    assert (curve[0.3], curve[0.31], curve[0.9]) == (Counts(2, 2, 1), Counts(2, 1, 1), Counts(2, 1, 1))
    assert counts_by_threshold([(gold, gold)]) == {}
