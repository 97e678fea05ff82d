"""What counts as right."""

from nerkit import Document, Entity
from nerkit.metrics.criterion import Criterion

TEXT = "severe joint pain"


def test_of_two_overlapping_predictions_only_the_better_scored_is_right():
    gold = Document(TEXT, [Entity("ADR", [(7, 17)])])
    better, worse, other = (
        Entity("ADR", [(13, 17)], 0.9),
        Entity("ADR", [(7, 17)], 0.4),
        Entity("X", [(7, 17)], 1),
    )
    predicted = Document(TEXT, [better, worse, other])
    assert Criterion(overlap=True).right(gold, predicted) == {better}
    assert Criterion().right(gold, predicted) == {worse}


def test_a_concept_that_the_gold_does_not_confirm_is_wrong():
    def is_right(expected, answered):
        sides = [
            Document(TEXT, [Entity("ADR", [(7, 17)], meta={"concepts": ids})]) for ids in (expected, answered)
        ]
        return bool(Criterion(concept=True).right(*sides))

    assert is_right(["A", "B"], ["B", "C"]) and is_right([], []) and is_right(None, None)
    assert not (is_right(None, ["A"]) or is_right(["A"], None) or is_right(["A"], ["C", "A"]))
