"""Texts that are in two splits."""

import nerkit
from nerkit.training.loop import trainer
from tests.documents import annotated
from tests.tiny import AWKWARD, experiment


def train(folder, **data):
    config = experiment("", decoder="tagger", epochs=1)
    config["data"] = data
    return nerkit.train(config, folder, device="cpu")


def test_what_is_scored_is_not_trained_on(tmp_path):
    with_line_end = annotated("took aspirin\r\n", ("Drug", "aspirin"))
    data = train(tmp_path, train=AWKWARD, validation=AWKWARD[:2], test=[with_line_end])["data"]
    assert data["train"]["documents"] == len(AWKWARD) - 3
    assert data["validation"]["trained_on"] == data["test"]["trained_on"] == 0
    assert "training data too" not in (tmp_path / "log").read_text()


def test_a_score_on_the_training_data_itself_is_marked_as_one(tmp_path):
    data = train(tmp_path, train=AWKWARD, validation=AWKWARD[:1], test=AWKWARD)["data"]
    assert (data["train"]["documents"], data["test"]["trained_on"]) == (6, 6)
    assert "6 of the 7 test documents were in the training" in (tmp_path / "model" / "README.md").read_text()


def test_a_fold_has_no_part_in_choosing_its_own_model(tmp_path, monkeypatch):
    validate = trainer.validate
    tuned_on = []

    def watched(pipeline, documents, *others):
        tuned_on.extend(document.text for document in documents)
        return validate(pipeline, documents, *others)

    monkeypatch.setattr(trainer, "validate", watched)
    metrics = train(tmp_path, train=AWKWARD, validation=AWKWARD, folds=3)
    assert len(tuned_on) == len(AWKWARD) - metrics["data"]["test"]["documents"] < len(AWKWARD)
