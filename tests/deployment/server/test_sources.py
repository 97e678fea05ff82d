"""Models that nerkit did not train, behind the server."""

import nerkit
from nerkit.data.readers.terms import Term
from nerkit.data.records import to_record
from tests.tiny import build_classifier, save_terms

TEXT = "I took aspirin for severe joint and muscle pain."


def served_entities(serve, folder):
    (document,) = serve(predictor=nerkit.load(folder, threshold=0.1)).predict(TEXT).json["documents"]
    return document["entities"]


def test_a_list_of_terms_answers_with_its_concepts(serve, tmp_path):
    save_terms([Term("Aspirin", "Drug", "D1")], tmp_path / "terms")
    (entity,) = served_entities(serve, tmp_path / "terms")
    assert (entity["label"], entity["text"], entity["meta"]) == ("Drug", "aspirin", {"concepts": ["D1"]})


def test_a_token_classifier_answers_as_it_does_in_python(serve, tmp_path):
    classifier = build_classifier(tmp_path)
    expected = to_record(nerkit.load(classifier, threshold=0.1)(TEXT))["entities"]
    assert expected and served_entities(serve, classifier) == expected
