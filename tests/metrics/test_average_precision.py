import json
import random
from pathlib import Path

import pytest

import nerkit
from nerkit import Document, Entity, NerkitError
from nerkit.prediction.evaluating import evaluate_and_write
from nerkit.runs.folder import RunFolder
from tests.cli import output_of
from tests.documents import annotated

TEXT = "Joint and muscle pain after aspirin. Then a rash."
STORED = Path(__file__).parents[1] / "stored/v1"


def average_precision(gold, predicted):
    return nerkit.score([gold], [predicted], metrics=["average_precision"]).get("average_precision")


def test_missed_gold_counts_as_zero_and_discontinuous_entities_are_also_ranked_alone():
    gold = annotated(TEXT, ("ADR", "Joint", "pain"), ("ADR", "rash"), ("Drug", "aspirin"))
    predicted = annotated(
        TEXT,
        ("ADR", "rash", 0.9),
        ("ADR", "pain", 0.8),
        ("ADR", "Joint", "rash", 0.3),
        ("ADR", "Joint", "pain", 0.1),
    )
    expected = {"all": (1 / 1 + 2 / 4 + 0) / 3, "discontinuous_only": 1 / 2}
    assert average_precision(gold, predicted) == pytest.approx(expected)


def test_it_agrees_with_scikit_learn_when_scores_are_tied():
    from sklearn.metrics import average_precision_score

    generator = random.Random(0)
    scores = [generator.randrange(10) / 10 for _ in range(60)]
    correct = [generator.random() < score for score in scores]
    candidates = [Entity("A", ((start, start + 1),), score) for start, score in enumerate(scores)]
    gold = [entity for entity, is_correct in zip(candidates, correct, strict=True) if is_correct]
    found = average_precision(Document("a" * 60, gold), Document("a" * 60, candidates))
    assert found == pytest.approx({"all": average_precision_score(correct, scores)})


def test_predictions_without_scores_have_none():
    gold = annotated(TEXT, ("ADR", "rash"))
    assert average_precision(gold, gold) is None


def test_it_sees_under_the_threshold_and_the_other_metrics_do_not(tmp_path):
    predictor = nerkit.load(STORED / "run", threshold=1.0)
    gold = nerkit.read(STORED / "corpus.jsonl")
    arguments = ["evaluate", STORED / "run", STORED / "corpus.jsonl", "--json", "--threshold", 1]
    plain = json.loads(output_of(*arguments))
    ranked = json.loads(output_of(*arguments, "--metric", "average_precision"))
    scores = ranked.pop("average_precision")
    assert ranked == plain
    assert scores["all"] > plain["recall"]

    of_a_run = evaluate_and_write(predictor, gold, [], RunFolder(tmp_path), "test")
    assert (of_a_run["average_precision"], of_a_run["recall"]) == (scores, plain["recall"])
    with pytest.raises(NerkitError, match="from 0 to 1"):
        nerkit.evaluate(predictor, gold, metrics=["average_precision"], threshold=50)
