"""Where training data comes from: weighted sources, documents in memory, folds and a teacher."""

import shutil
from collections import Counter

import pytest

import nerkit
from nerkit.annotation.teaching import Teachers
from nerkit.config.building import build
from nerkit.data.readers.terms import Term
from nerkit.runs.splits import DataSettings
from nerkit.training.inputs.plan import Plan
from nerkit.training.loop.settings import TrainerSettings
from tests.documents import annotated
from tests.tiny import AWKWARD, experiment, save_terms, sentence, write_corpus

NUMBERED = [annotated(f"took {number} aspirin", ("Drug", "aspirin")) for number in range(12)]


def test_an_epoch_shows_each_source_as_often_as_its_weight_says():
    weights = [2.0] * 4 + [0.25] * 8
    plan = Plan([sentence("a")] * 12, [3] * 12, build(TrainerSettings, {}), 1, 1, weights)
    epochs = [[n for step in plan.epoch(epoch) for batch in step for n in batch] for epoch in range(1, 9)]
    assert all(Counter(weights[n] for n in shown) == {2.0: 8, 0.25: 2} for shown in epochs)
    assert len({n for shown in epochs for n in shown}) > 8


def test_held_out_texts_are_taken_out_of_every_source(tmp_path):
    path = write_corpus(tmp_path / "data.jsonl", NUMBERED)
    splits = build(DataSettings, {"train": [path, {"path": path, "weight": 2}], "holdout": 0.25}).read(seed=1)
    assert [(len(source.documents), source.weight) for source in splits.sources] == [(9, 1), (9, 2)]
    assert {d.text for d in splits["train"]}.isdisjoint(d.text for d in splits["validation"])


def test_folds_divide_the_documents_in_the_same_way_for_every_seed(tmp_path):
    path = write_corpus(tmp_path / "data.jsonl", NUMBERED)

    def tested(fold, seed):
        splits = build(DataSettings, {"train": path, "folds": 3, "fold": fold}).read(seed)
        assert sorted(d.text for own in splits.values() for d in own) == sorted(d.text for d in NUMBERED)
        return [document.text for document in splits["test"]]

    assert sorted(text for fold in range(3) for text in tested(fold, 1)) == sorted(d.text for d in NUMBERED)
    assert tested(1, seed=1) == tested(1, seed=2)


def test_documents_in_memory_train_as_their_file_does(tiny_corpus, tmp_path):
    from_file = nerkit.train(experiment(tiny_corpus, decoder="br"), tmp_path / "file", device="cpu")
    in_memory = nerkit.train(experiment(AWKWARD, decoder="br"), tmp_path / "memory", device="cpu")
    assert in_memory["validation"] == from_file["validation"]
    assert nerkit.evaluate(tmp_path / "memory", split="validation")["f1"] == in_memory["validation"]["f1"]


def test_a_teacher_is_asked_once_and_a_changed_one_is_noticed(tiny_run, tmp_path, caplog):
    caplog.set_level("INFO")
    teacher = shutil.copytree(tiny_run / "model", tmp_path / "teacher")
    texts = write_corpus(tmp_path / "texts.jsonl", [nerkit.Document(d.text) for d in AWKWARD])
    config = experiment(write_corpus(tmp_path / "gold.jsonl", AWKWARD[4:5]), decoder="s2f", epochs=1)
    config["data"]["train"] = [{"path": texts, "teacher": str(teacher)}]
    metrics = nerkit.train(config, tmp_path / "run", device="cpu")
    assert metrics["data"]["train"]["documents"] == len(AWKWARD) - 1
    assert "1 of the texts are in validation or test" in caplog.text
    assert nerkit.train(config, tmp_path / "run", device="cpu", recover=True) == metrics
    assert caplog.text.count("Asking the teacher") == 1

    shutil.rmtree(teacher)
    nerkit.train(experiment(AWKWARD, decoder="br", epochs=9), tmp_path / "other", device="cpu")
    shutil.copytree(tmp_path / "other" / "model", teacher)
    with pytest.raises(nerkit.NerkitError, match="has changed"):
        nerkit.train(config, tmp_path / "run", device="cpu", recover=True)


def test_a_teacher_says_nothing_of_the_labels_that_it_does_not_know(tmp_path):
    save_terms([Term("aspirin", "Drug")], tmp_path / "terms")
    (taught,) = Teachers(tmp_path / "answers")(str(tmp_path / "terms"), [nerkit.Document("aspirin rash")])
    assert [(entity.label, entity.text) for entity in taught.entities] == [("Drug", "aspirin")]
    assert taught.covers(nerkit.Entity("Drug", ((8, 12),)))
    assert not taught.covers(nerkit.Entity("ADR", ((8, 12),)))


def test_a_list_of_terms_teaches_beside_gold_that_has_other_labels(tmp_path):
    save_terms([Term("took", "Verb")], tmp_path / "terms")
    texts = write_corpus(
        tmp_path / "texts.jsonl", [nerkit.Document(f"took {n} aspirin") for n in range(20, 80)]
    )
    config = experiment(write_corpus(tmp_path / "gold.jsonl", NUMBERED), decoder="br", epochs=30)
    config["data"]["train"] = [config["data"]["train"], {"path": texts, "teacher": str(tmp_path / "terms")}]
    metrics = nerkit.train(config, tmp_path / "run", device="cpu")
    assert nerkit.load(tmp_path / "run").labels == ["Drug", "Verb"]
    # Five of six sentences with "aspirin" are the teacher's, which does not mark it.
    assert metrics["validation"]["by_label"]["Drug"]["recall"] == 1
    assert "Drug" in {entity.label for entity in nerkit.load(tmp_path / "run")("took 50 aspirin").entities}
