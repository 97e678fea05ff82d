"""A run, from its config to its folder."""

import json
import logging
import sys
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file

import nerkit
from nerkit import Document
from nerkit.decision.calibration import Calibration
from nerkit.decision.decision import Decision
from nerkit.runs.folder import RunFolder
from nerkit.training.experiment import check_experiment
from nerkit.training.loop.processes import start_accelerator
from tests.documents import annotated
from tests.tiny import AWKWARD, experiment, write_corpus


@pytest.fixture
def config(tiny_corpus):
    return experiment(tiny_corpus)


def weights(run):
    return (run / "model" / "model.safetensors").read_bytes()


def test_the_folder_holds_the_whole_record(tiny_run):
    assert {path.name for path in tiny_run.glob("[!.]*")} == {
        "config.json",
        "log",
        "metrics.json",
        "model",
        "predictions",
    }
    config, metrics = (json.loads((tiny_run / name).read_text()) for name in ("config.json", "metrics.json"))
    assert check_experiment(config, "saved") == config
    assert config["model"]["decoder"]["root"]["regressor"] == {"type": "start_length", "hidden": 64}
    assert [metrics["test"][key] for key in ("f1", "gold", "predicted", "correct")] == [1, 14, 14, 14]
    assert metrics["data"]["test"]["sha256"] != metrics["data"]["train"]["sha256"]
    assert (metrics["seed"], metrics["versions"]["torch"], metrics["hardware"]["processes"]) == (
        13,
        torch.__version__,
        1,
    )
    assert "recall ceiling" in (tiny_run / "log").read_text()
    assert "trace" not in (tiny_run / "predictions" / "test.jsonl").read_text()


def test_the_seed_decides_the_weights(config, tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        nerkit.train(config, tmp_path / name, overrides={"seed": seed})
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")


def test_a_run_is_replaced_only_by_force_and_only_once_the_new_one_can_start(config, tmp_path, monkeypatch):
    nerkit.train(config, run := tmp_path / "run")
    (run / "notes.txt").write_text("mine")
    first = weights(run)
    with pytest.raises(nerkit.NerkitError, match="force=True"):
        nerkit.train(config, run)
    with pytest.raises(nerkit.NerkitError, match="absent"):
        nerkit.train(config, run, overrides={"data.train": "absent.jsonl"}, force=True)
    with monkeypatch.context() as patch, pytest.raises(nerkit.NerkitError, match="extra"):
        patch.setitem(sys.modules, "torch.utils.tensorboard", None)
        nerkit.train(config, run, overrides={"trainer.callbacks": ["tensorboard"]}, force=True)
    (run / "metrics.json").unlink()
    with pytest.raises(nerkit.NerkitError, match="seed was 13"):
        nerkit.train(config, run, overrides={"seed": 2}, recover=True)
    assert weights(run) == first
    nerkit.train(config, run, overrides={"seed": 2}, force=True)
    assert weights(run) != first
    assert (run / "notes.txt").read_text() == "mine"


def test_force_never_empties_a_folder_that_is_not_a_run(config, tmp_path):
    (tmp_path / "model").mkdir()
    with pytest.raises(nerkit.NerkitError, match="is not a run"):
        nerkit.train(config, tmp_path, force=True)
    assert list(tmp_path.iterdir()) == [tmp_path / "model"]


def test_a_run_that_cannot_start_leaves_no_folder(config, tmp_path):
    with pytest.raises(nerkit.NerkitError, match="absent"):
        nerkit.train(config, tmp_path / "run", overrides={"data.train": "absent.jsonl"})
    assert not (tmp_path / "run").exists()


def test_two_runs_cannot_share_a_folder(config, tmp_path):
    with (
        RunFolder(tmp_path).claimed(force=False, recover=False),
        pytest.raises(nerkit.NerkitError, match="Another run"),
    ):
        nerkit.train(config, tmp_path, force=True)


def test_gold_out_of_reach_is_the_ceiling_and_counts_as_missed(tmp_path):
    hard = [
        annotated("a b c d e f g", ("ADR", "a", "c", "e", "g")),
        annotated("took aspirin", ("Drug", "spirin"), ("Unseen", "took"), ("Drug", "aspirin")),
        annotated("It hurt. Then not.", ("ADR", "hurt. Then")),
        annotated("w " * 20 + "end", ("ADR", "w " * 20 + "end")),
    ]
    config = experiment(write_corpus(tmp_path / "train.jsonl", AWKWARD + hard[2:3]))
    config["data"] |= {
        "validation": write_corpus(tmp_path / "hard.jsonl", hard),
        "preprocessor": {"window": 10},
    }
    dry = nerkit.train(config, tmp_path / "run", dry_run=True)["data"]
    assert not (tmp_path / "run").exists()
    assert dry["train"]["recall_ceiling"] == 1, "in training, sentences are joined"
    assert dry["validation"]["recall_ceiling"] == pytest.approx(1 / 6)
    assert list(dry["validation"]["out_of_reach"].values()) == [1] * 5
    assert nerkit.train(config, tmp_path / "run")["validation"]["gold"] == 6


def test_validation_is_held_out_by_text_and_unannotated_documents_are_left_out(tmp_path, caplog):
    from nerkit.config.building import build
    from nerkit.runs.splits import DataSettings

    path = write_corpus(tmp_path / "data.jsonl", [*AWKWARD * 3, Document("nobody read this")])
    train, validation = build(DataSettings, {"train": path}).read(1).values()
    assert (len(train), len(validation)) == (18, 3)
    assert validation[0].entities
    assert validation[0] not in train
    assert "1 of the documents are not annotated" in caplog.text


@pytest.mark.parametrize(
    ("documents", "keys", "message"),
    [
        (AWKWARD[:1], {"data.validation": None}, "none can be held out"),
        (AWKWARD[-1:], {}, "validation data has no entities"),
        ([annotated("took aspirin", ("Drug", "spirin"))], {}, "no entity that lies on whole words"),
        ([Document("text")], {}, "no annotated documents"),
        (AWKWARD, {"model.embedders": ["pos"]}, "spacy"),
        (AWKWARD, {"trainer.precision": "fp16"}, "needs a GPU"),
        (AWKWARD, {"trainer.optimizer.lr": 1e30, "trainer.batch_pieces": 8}, "not finite"),
    ],
)
def test_what_cannot_be_trained_is_one_message(documents, keys, message, tmp_path):
    with pytest.raises(nerkit.NerkitError, match=message):
        nerkit.train(
            experiment(write_corpus(tmp_path / "data.jsonl", documents)),
            tmp_path / "run",
            overrides=keys,
            device="cpu",
        )


def test_an_epoch_with_no_prediction_says_what_to_try_and_patience_ends_the_run(config, tmp_path):
    keys = {
        "trainer.optimizer.lr": 0,
        "trainer.epochs": 9,
        "trainer.patience": 2,
        "model.selector.threshold": 0.99,
    }
    metrics = nerkit.train(config, tmp_path, overrides=keys)
    assert (len(metrics["history"]), metrics["threshold"]) == (3, 0.99)
    assert "No entity was predicted, against 14 in the gold" in (tmp_path / "log").read_text()


def test_the_best_epoch_is_kept(config, tmp_path, monkeypatch):
    scores = iter([0.2, 0.9, 0.4])
    seen = []

    def validate(pipeline, *_):
        seen.append(next(pipeline.model.parameters()).detach().clone())
        counts = dict.fromkeys(("precision", "recall", "gold", "predicted", "correct"), 1)
        return Decision(pipeline.new_selector()), counts | {"f1": next(scores)}

    monkeypatch.setattr("nerkit.training.loop.trainer.validate", validate)
    assert nerkit.train(config, tmp_path, overrides={"trainer.epochs": 3}, device="cpu")["best_epoch"] == 2
    saved = next(nerkit.load(tmp_path, device="cpu").source.model.parameters())
    assert [torch.equal(saved, tensor) for tensor in seen] == [False, True, False]


def test_going_on_from_a_model_keeps_its_weights_and_adds_labels(tiny_run, tmp_path):
    data = write_corpus(
        tmp_path / "new.jsonl", [*AWKWARD, annotated("took two pills", ("Amount", "two"))] * 20
    )
    config = experiment(data, decoder="tagger", start_from=str(tiny_run), batch_pieces=96)
    with pytest.raises(nerkit.NerkitError, match="do not fit"):
        nerkit.train(config, tmp_path / "frozen", overrides={"model.decoder.dim": 8})
    keys = {"trainer.optimizer": {"lr": 0}, "trainer.epochs": 1, "model.embedders.0.freeze": True}
    size = nerkit.train(config, tmp_path / "frozen", overrides=keys)["model"]
    assert size["trained"] < size["parameters"]
    old, new = (load_file(run / "model" / "model.safetensors") for run in (tiny_run, tmp_path / "frozen"))
    assert all(
        torch.equal(new[name][tuple(map(slice, tensor.shape))], tensor) for name, tensor in old.items()
    )
    assert nerkit.train(config, tmp_path / "run", overrides={"trainer.epochs": 5})["validation"]["f1"] == 1
    assert nerkit.load(tmp_path / "run").labels == ["ADR", "Cause", "Drug", "Part", "Amount"]


def test_a_model_that_reads_pos_sees_only_its_taggers_tags(tmp_path):
    def tagged(tags):
        return [replace(AWKWARD[4], tokens=[(0, 4), (5, 12)], pos=tags)]

    config = experiment(write_corpus(tmp_path / "data.jsonl", tagged(["VERB", "NOUN"]) * 9))
    config["model"]["embedders"] = ["pos"]
    nerkit.train(config, tmp_path / "run")
    found = nerkit.load(tmp_path / "run").pipe(["took aspirin", *tagged(["NOUN", "VERB"])], threshold=0.001)
    raw, mistagged = ([entity.score for entity in document.entities] for document in found)
    assert raw
    assert raw == pytest.approx(mistagged, abs=1e-5)


@pytest.mark.parametrize(("optimizer", "schedule"), [("adamw", "cosine"), ("sgd", "constant")])
def test_steps_and_epochs_are_logged_as_json_lines(config, optimizer, schedule, tmp_path):
    config["trainer"] |= {
        "optimizer": optimizer,
        "schedule": schedule,
        "callbacks": [{"type": "jsonl", "every": 1}],
        "epochs": 4,
    }
    nerkit.train(config, tmp_path)
    events = [json.loads(line) for line in (tmp_path / "events.jsonl").read_text().splitlines()]
    assert [event["event"] for event in events] == ["step", "epoch"] * 4
    assert events[-1]["loss"] < events[1]["loss"]
    assert (events[-2]["lr"] < events[0]["lr"]) == (schedule == "cosine")


def test_tensorboard_gets_the_curves(config, tmp_path):
    events = pytest.importorskip(
        "tensorboard.backend.event_processing.event_accumulator", reason="needs the tensorboard extra"
    )
    nerkit.train(config, tmp_path, overrides={"trainer.callbacks": [{"type": "tensorboard", "every": 1}]})
    read = events.EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert (
        [point.step for point in read.Scalars("validation/f1")]
        == [p.step for p in read.Scalars("train/loss")]
        == [1, 2]
    )


def test_many_hours_on_a_cpu_name_the_small_config(config, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("nerkit.training.loop.display._MANY_HOURS", 0)
    caplog.set_level(logging.WARNING)
    nerkit.train(config, tmp_path, overrides={"trainer.batch_pieces": 8}, device="cpu")
    assert caplog.text.count("br_genia_small") == 1


def test_a_run_in_bfloat16_learns_even_with_gradient_checkpointing(tiny_encoder, tiny_corpus, tmp_path):
    config = experiment(tiny_corpus, tiny_encoder, precision="bf16", epochs=3, batch_pieces=128)
    config["data"]["train"] = write_corpus(tmp_path / "train.jsonl", AWKWARD * 30)
    config["model"]["embedders"][0] |= {"dropout": 0, "gradient_checkpointing": True}
    metrics = nerkit.train(config, tmp_path / "run", device="cpu")
    assert metrics["hardware"]["precision"] == "bf16"
    best = metrics["history"][metrics["best_epoch"] - 1]["validation"]["f1"]
    assert best > 0.4
    assert metrics["validation"]["f1"] == pytest.approx(best, abs=0.1)


@pytest.mark.parametrize(
    ("cpu", "expected"),
    [
        ({"cpu_name": "AMD EPYC", "avx512_bf16": True}, "bf16"),
        ({"cpu_name": "AMD EPYC", "avx512_bf16": False}, "no"),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": True}, "bf16"),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": False}, "no"),
    ],
)
def test_a_cpu_trains_in_bfloat16_only_if_that_is_faster(monkeypatch, cpu, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: cpu, raising=False)
    assert start_accelerator("cpu", "auto")[0].mixed_precision == expected


def test_context_is_saved_with_the_model(config, tmp_path, tiny_encoder):
    overrides = {
        "data.preprocessor.context": 4,
        "model.embedders": [{"type": "transformer", "name": tiny_encoder}],
    }
    nerkit.train(config, tmp_path, overrides=overrides, device="cpu")
    found = nerkit.load(tmp_path).pipe(["took aspirin\n\nrash", "took aspirin\n\npain"], threshold=0)
    first, second = ({e: e.score for e in document.entities if e.end <= 12} for document in found)
    assert first and first != second


@pytest.mark.parametrize("override", [{"trainer.calibrate": False}, {"model.selector.threshold": 0.5}])
def test_a_second_threshold_needs_a_first_that_is_tuned(config, tmp_path, override):
    with pytest.raises(nerkit.NerkitError, match="discontinuous_threshold needs"):
        nerkit.train(config, tmp_path, overrides=override | {"trainer.discontinuous_threshold": True})


def test_an_epochs_scores_are_the_saved_models_even_under_the_floor(config, tmp_path, monkeypatch):
    monkeypatch.setattr("nerkit.decision.fitting.fit_calibration", lambda *_: Calibration((1, 5), (1, 5)))
    metrics = nerkit.train(config, tmp_path, overrides={"trainer.epochs": 1, "model.selector.threshold": 0.5})
    assert metrics["history"][0]["validation"]["predicted"] == metrics["validation"]["predicted"] > 0


def test_a_full_device_says_what_to_change(config, tmp_path, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr("nerkit.models.model.Model.forward", full)
    with pytest.raises(nerkit.NerkitError, match="batch_pieces"):
        nerkit.train(config, tmp_path)


def test_a_threshold_of_their_own_is_saved_and_a_given_one_replaces_it(
    tiny_run, tiny_corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr("nerkit.decision.fitting.best_threshold", lambda *_: 1.0)
    monkeypatch.setattr("nerkit.decision.fitting._HALF_WAY", 0)
    monkeypatch.setattr("nerkit.decision.fitting.ENOUGH_TO_TUNE", 0)
    config = experiment(
        tiny_corpus, epochs=1, start_from=str(tiny_run), optimizer={"lr": 0}, discontinuous_threshold=True
    )
    metrics, texts = nerkit.train(config, tmp_path, device="cpu"), [document.text for document in AWKWARD]
    assert (metrics["threshold"], metrics["discontinuous_threshold"]) == (1.0, 0.5)
    found = [entity for document in nerkit.load(tmp_path).pipe(texts) for entity in document.entities]
    assert [entity.discontinuous for entity in found] == [True] * 5
    assert metrics["validation"]["predicted"] == metrics["history"][0]["validation"]["predicted"] == 5
    assert "0.5 for discontinuous" in (tmp_path / "model" / "README.md").read_text()
    for documents in (
        nerkit.load(tmp_path).pipe(texts, threshold=1),
        nerkit.load(tmp_path, threshold=1).pipe(texts),
    ):
        assert not any(document.entities for document in documents)
