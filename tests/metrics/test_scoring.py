import json
from dataclasses import replace

import pytest
from hypothesis import given, settings

from nerkit import Document, Entity, NerkitError
from nerkit.config.building import build
from nerkit.metrics.base import Metric
from nerkit.metrics.pairing import pair_documents
from nerkit.metrics.scoring import score_documents, with_concepts_and_attributes
from nerkit.reporting.scores import scores_as_text
from tests.documents import annotated, document_pairs

TEXT = "Joint and muscle pain after aspirin. Then a rash."


def counts(row):
    return row["gold"], row["predicted"], row["correct"]


def scored(gold, predicted, *metrics, text=TEXT):
    pair = annotated(text, *gold), annotated(text, *predicted)
    return score_documents([pair], [build(Metric, metric) for metric in metrics] or None)


def test_micro_macro_and_by_label():
    gold = [("ADR", "muscle pain"), ("ADR", "rash"), ("Drug", "aspirin")]
    scores = scored(gold, [("ADR", "rash"), ("Dose", "aspirin")])
    assert counts(scores) == (3, 2, 1)
    assert (scores["precision"], scores["recall"], scores["f1"]) == pytest.approx((1 / 2, 1 / 3, 2 / 5))
    assert {label: counts(row) for label, row in scores["by_label"].items()} == {
        "ADR": (2, 1, 1),
        "Dose": (0, 1, 0),
        "Drug": (1, 0, 0),
    }
    assert scores["macro"] == pytest.approx({"precision": 1 / 3, "recall": 1 / 6, "f1": 2 / 9})


def test_a_discontinuous_entity_missed_beside_a_flat_one_found():
    gold = [("ADR", "Joint", "pain"), ("Drug", "aspirin"), ("ADR", "rash")]
    slices = scored(gold, gold[1:])["by_structure"]
    assert slices["discontinuous_only"]["recall"] == 0
    assert slices["sentences_with_discontinuous"]["recall"] == 0.5


def test_the_same_entity_predicted_twice_counts_once():
    assert counts(scored([("ADR", "rash")], [("ADR", "rash", 0.6), ("ADR", "rash", 0.9)])) == (1, 1, 1)


def test_a_prediction_that_does_not_line_up_with_gold_tokens_is_wrong():
    gold = Document("anti-TNF", [Entity("A", ((0, 8),))], tokens=[(0, 8)])
    scores = score_documents([(gold, annotated("anti-TNF", ("A", "TNF")))])
    assert counts(scores) == (1, 1, 0) and scores["overlap_match"]["f1"] == 1


def test_gold_inside_a_token_or_across_sentences_is_missed():
    assert counts(scored([("A", "spir"), ("A", "aspirin. Then")], [])) == (2, 0, 0)


def test_a_correct_prediction_takes_the_slices_of_its_gold():
    gold = [("A", "muscle pain"), ("B", "muscle"), ("A", "Joint", "pain")]
    slices = scored(gold, gold[1:])["by_structure"]
    assert counts(slices["nested"]) == (2, 1, 1) and counts(slices["right_overlap"]) == (1, 1, 1)
    assert counts(slices["flat"]) == counts(slices["no_overlap"]) == (0, 0, 0)


def test_a_near_miss_is_not_nested_in_the_entity_that_it_missed():
    assert counts(scored([("A", "muscle pain")], [("A", "pain")])["by_structure"]["flat"]) == (1, 1, 0)


def test_wrong_predictions_that_nest_over_flat_gold_are_charged_to_flat():
    slices = scored([("A", "muscle pain")], [("A", "muscle pain"), ("A", "muscle"), ("A", "pain")])[
        "by_structure"
    ]
    assert counts(slices["flat"]) == (1, 3, 1)
    assert counts(slices["nested"]) == (0, 0, 0)


def test_a_wrong_prediction_on_nested_gold_is_charged_to_nested():
    slices = scored([("A", "muscle pain"), ("B", "muscle")], [("A", "pain"), ("A", "rash")])["by_structure"]
    assert counts(slices["nested"]) == (2, 1, 0)
    assert counts(slices["flat"]) == (0, 1, 0)


def test_length_bands():
    gold = [("A", " ".join(["w"] * length)) for length in (6, 7, 12, 13)]
    scores = scored(gold, gold[:1], text="w " * 20)["by_length"]
    assert {band: counts(row) for band, row in scores.items()} == {
        "1-6": (1, 1, 1),
        "7-12": (2, 0, 0),
        "13+": (1, 0, 0),
    }
    own = scored(gold, [], {"type": "by_length", "limits": [3, 1]}, text="w " * 20)["by_length"]
    assert list(own) == ["1", "2-3", "4+"]


@pytest.mark.parametrize(("words", "band"), [(63, "1-63"), (64, "64+")])
def test_sentence_length_bands(words, band):
    scores = scored([("A", "w")], [("A", "w w")], text="w " * words)["by_sentence_length"]
    assert counts(scores[band]) == (1, 1, 0)


def test_relaxed_matching_is_one_to_one_and_finds_the_most_pairs():
    def matched(gold, predicted):
        return scored(gold, predicted, "overlap_match")["overlap_match"]["correct"]

    assert matched([("A", "muscle pain")], [("A", "muscle"), ("A", "pain")]) == 1
    assert matched([("A", "muscle pain")], [("B", "muscle pain")]) == 0
    assert matched([("A", "Joint", "pain")], [("A", "and")]) == 0
    assert matched([("A", "Joint and muscle"), ("A", "and")], [("A", "and"), ("A", "muscle")]) == 2


def test_calibration_error():
    predicted = [("A", "rash", 1.0), ("A", "pain", 0.9), ("A", "aspirin", 0.25), ("A", "Joint")]
    calibration = scored([("A", "rash")], predicted)["calibration"]
    assert calibration["predicted"] == 3
    assert calibration["error"] == pytest.approx((2 * 0.45 + 0.25) / 3)
    assert "calibration" not in scored([("A", "rash")], [("A", "rash")])


def test_proposals():
    gold = annotated(TEXT, ("A", "Joint", "pain"), ("A", "muscle pain"), ("A", "rash"))
    predicted = annotated(TEXT, ("A", "muscle pain"), ("A", "aspirin"), ("A", "Joint"))
    assert "proposals" not in score_documents([(gold, predicted)], [build(Metric, "proposals")])
    trace = {"proposals": [[0, 5, 0, 5], [10, 16, 10, 21], [10, 16, 10, 16]], "spans": 20, "nodes": []}
    pair = gold, replace(predicted, meta={"trace": trace})
    found = score_documents([pair], [build(Metric, "proposals")])["proposals"]
    assert (found["recall_before_moving"], found["recall_after_moving"]) == (1 / 3, 2 / 3)
    assert (found["count"], found["exhaustive"], found["share_of_exhaustive"]) == (2, 20, 0.1)
    assert counts(found["unproposed"]) == (2, 2, 1)
    trace["proposals"][0] = [0, 5, 0, 9]
    found = score_documents([pair], [build(Metric, "proposals")])["proposals"]
    assert (found["recall_after_moving"], found["recall_before_or_after"]) == (1 / 3, 2 / 3)


def test_each_length_is_scored_beside_the_share_that_was_proposed():
    gold = annotated(TEXT, ("A", "Joint"), ("A", "muscle pain"), ("A", "rash"))
    predicted = annotated(TEXT, ("A", "muscle pain"), ("A", "Joint"), ("A", "and muscle pain"))
    trace = {"proposals": [[0, 5, 0, 5], [10, 16, 10, 21]], "spans": 20, "nodes": []}
    scores = score_documents(
        [(gold, replace(predicted, meta={"trace": trace}))], [build(Metric, "by_exact_length")]
    )
    rows = {length: (*counts(row), row.get("proposed")) for length, row in scores["by_exact_length"].items()}
    assert rows == {"1": (2, 1, 1, 0.5), "2": (1, 1, 1, 0), "3": (0, 1, 0, None)}
    table = scores_as_text(scores, "csv").splitlines()
    assert table[0].endswith("correct,proposed")
    assert table[-3] == "exact length in tokens,1,100.00,50.00,66.67,2,1,1,50.0"

    without_trace = score_documents([(gold, predicted)], [build(Metric, "by_exact_length")])
    assert "proposed" not in scores_as_text(without_trace, "csv")


def test_nothing_at_all_scores_zero():
    assert score_documents([(Document("", []), Document(""))])["f1"] == score_documents([])["f1"] == 0


def test_unannotated_gold_is_an_error():
    with pytest.raises(NerkitError, match="Gold document 'n1' is not annotated"):
        score_documents([(Document("x", id="n1"), Document("x", []))])


def test_one_metric_cannot_overwrite_another():
    with pytest.raises(NerkitError, match="reports 'by_length', and so does another"):
        scored([], [], "by_length", {"type": "by_length", "limits": [2]})


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(document_pairs())
def test_slices_add_up(pair):
    scores = json.loads(json.dumps(score_documents([pair]), allow_nan=False))
    assert scores["correct"] == len(set(pair[0].entities) & set(pair[1].entities))
    assert scores["correct"] <= scores["overlap_match"]["correct"] <= min(scores["gold"], scores["predicted"])
    structure = scores["by_structure"]
    overlaps = [row for name, row in structure.items() if name.endswith("_overlap")]
    partitions = [(scores[key].values(), scores) for key in ("by_label", "by_length", "by_sentence_length")]
    for rows, whole in [*partitions, (overlaps, structure["discontinuous_only"])]:
        assert tuple(sum(counts(row)[i] for row in rows) for i in range(3)) == counts(whole)


def documents(*names):
    return [Document(name.rstrip("?"), [], None if name.endswith("?") else name) for name in names]


@pytest.mark.parametrize(("gold", "predicted"), [("a b", "b a"), ("a b", "a? b?"), ("a a", "a a")])
def test_pairing_by_id_or_by_order(gold, predicted):
    pairs = pair_documents(documents(*gold.split()), documents(*predicted.split()), "G", "P")
    assert [one.text for one, _ in pairs] == [other.text for _, other in pairs] == gold.split()


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ("a b", "a", "P lacks 1 of the 2 documents in G: 'b'"),
        ("a", "a c", "G lacks 1 of the 2 documents in P: 'c'"),
        ("a b", "a a b", "P uses an id more than once: 'a'"),
        ("a? b?", "a?", "G has 2 documents and P has 1"),
        ("a? bc?", "a? bd?", "Document number 2 differs at character 1: G has 'bc' and P has 'bd'"),
        ("", "", "G has no documents"),
    ],
)
def test_documents_that_do_not_pair(gold, predicted, expected):
    with pytest.raises(NerkitError, match=expected):
        pair_documents(documents(*gold.split()), documents(*predicted.split()), "G", "P")


def test_bare_texts_are_not_predictions():
    with pytest.raises(NerkitError, match="no predictions"):
        pair_documents([Document("a", [])], [Document("a")], "G", "P")


def test_an_attribute_that_a_model_knows_and_never_gives_has_no_recall():
    entity = Entity("ADR", [(0, 4)])
    gold = Document("rash", [replace(entity, meta={"attributes": {"severity": "mild"}})])
    metrics = with_concepts_and_attributes([], attribute_names=["severity"])
    scores = score_documents([(gold, Document("rash", [entity]))], metrics)["by_attribute"]["severity"]
    assert (scores["gold"], scores["recall"]) == (1, 0)
