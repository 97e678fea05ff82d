"""``auto`` chooses from the data, says so, and saves a plain config."""

import json

import pytest

import nerkit
from nerkit.decision.calibration import Calibration
from nerkit.decision.fitting import ENOUGH_TO_TUNE
from nerkit.training.loop.checkpoints import Progress
from tests.tiny import AWKWARD, experiment

CONTINUOUS = [d for d in AWKWARD if not any(entity.discontinuous for entity in d.entities)]


def train(documents, encoder, folder, **overrides):
    variables = {"train": documents, "validation": documents, "encoder": encoder, "epochs": 1}
    nerkit.train("auto", folder, variables=variables, overrides=overrides, device="cpu")
    return json.loads((folder / "config.json").read_text())


@pytest.mark.parametrize(("documents", "decoder"), [(AWKWARD, "gaps"), (CONTINUOUS, "spans")])
def test_the_decoder_follows_the_data(documents, decoder, tiny_encoder, tmp_path, caplog):
    caplog.set_level("INFO")
    config = train(documents, tiny_encoder, tmp_path / "run")
    assert config["model"]["decoder"]["type"] == decoder
    assert config["model"]["selector"]["type"] == "seen_overlaps"
    assert not config["choose_from_data"]
    assert f"Chose the decoder {decoder}" in caplog.text


def test_the_saved_config_trains_the_same_model(tiny_encoder, tmp_path):
    train(AWKWARD, tiny_encoder, tmp_path / "first")
    nerkit.train(tmp_path / "first" / "config.json", tmp_path / "second", device="cpu")
    first, second = (tmp_path / name / "model" / "model.safetensors" for name in ("first", "second"))
    assert first.read_bytes() == second.read_bytes()


def test_what_the_user_decides_is_not_chosen(tiny_encoder, tmp_path):
    overrides = {"model.selector": "flat", "model.decoder.hidden": 8, "trainer.discontinuous_threshold": True}
    config = train(AWKWARD, tiny_encoder, tmp_path / "run", **overrides)
    assert config["model"]["selector"]["type"] == "flat"
    assert (config["model"]["decoder"]["type"], config["model"]["decoder"]["hidden"]) == ("gaps", 8)
    assert config["trainer"]["discontinuous_threshold"] and config["trainer"]["tune"]


def test_with_few_entities_it_augments_keeps_the_last_epoch_and_calibrates(
    tiny_encoder, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(Progress, "best_epoch", 1)
    trainer = train(AWKWARD, tiny_encoder, tmp_path, **{"trainer.epochs": 2})["trainer"]
    assert [augmenter["type"] for augmenter in trainer["augmenters"]] == ["mention_replacement"]
    assert (trainer["keep_epoch"], trainer["discontinuous_threshold"]) == ("last", True)
    assert json.loads((tmp_path / "metrics.json").read_text())["best_epoch"] == 2
    assert nerkit.load(tmp_path).decision.calibration != Calibration()
    assert "too small to tune on" in caplog.text and "The 95% interval of its F1" in caplog.text


@pytest.mark.parametrize("has_gold", [True, False])
def test_a_student_follows_the_same_rule_and_is_calibrated_only_on_gold(
    has_gold, tiny_run, tiny_encoder, tmp_path
):
    texts = [nerkit.Document(f"{document.text} ") for document in AWKWARD]
    variables = {"teacher": str(tiny_run), "text": texts, "encoder": tiny_encoder, "epochs": 1, "layers": 1}
    nerkit.train("distill", tmp_path, variables=variables | {"train": AWKWARD if has_gold else None})
    trainer = json.loads((tmp_path / "config.json").read_text())["trainer"]
    assert (trainer["keep_epoch"], trainer["calibrate"]) == ("last", has_gold)
    assert ("scores are not probabilities" in (tmp_path / "model" / "README.md").read_text()) != has_gold


def test_a_run_keeps_what_an_earlier_release_chose_for_it(tiny_encoder, tmp_path):
    config = train(AWKWARD, tiny_encoder, tmp_path, **{"trainer.tune": False})
    del config["trainer"]["keep_epoch"]
    (tmp_path / "config.json").write_text(json.dumps(config))
    variables = {"train": AWKWARD, "validation": AWKWARD, "encoder": tiny_encoder, "epochs": 1}
    assert nerkit.train("auto", tmp_path, variables=variables, recover=True)["threshold"] == 0.5


@pytest.mark.parametrize("repeats", [True, False])
def test_validation_that_was_trained_on_is_warned_of(repeats, tiny_encoder, tmp_path, caplog):
    variables = {"train": AWKWARD[:3] if repeats else AWKWARD[2:], "validation": AWKWARD[:2]}
    nerkit.train("auto", tmp_path, variables=variables | {"encoder": tiny_encoder, "epochs": 1}, device="cpu")
    assert ("2 of the 2 validation documents are in the training data" in caplog.text) == repeats


def test_patience_is_a_choice_on_validation_even_without_tuning(tiny_encoder, tmp_path, caplog):
    train(AWKWARD, tiny_encoder, tmp_path, **{"trainer.tune": False, "trainer.patience": 1})
    assert "it still decided when training stopped" in caplog.text and "Nothing was chosen" not in caplog.text


def test_with_enough_entities_it_chooses_the_epoch_and_does_not_warn(tiny_encoder, tmp_path, caplog):
    for count, keep_epoch in ((ENOUGH_TO_TUNE - 1, "last"), (ENOUGH_TO_TUNE, "best")):
        caplog.clear()
        validation = [nerkit.Document(f"rash {n}", [nerkit.Entity("ADR", [(0, 4)])]) for n in range(count)]
        variables = {"train": AWKWARD, "validation": validation, "encoder": tiny_encoder, "epochs": 1}
        nerkit.train("auto", tmp_path, variables=variables, force=True)
        assert json.loads((tmp_path / "config.json").read_text())["trainer"]["keep_epoch"] == keep_epoch
        assert ("too small to tune on" in caplog.text) == (keep_epoch == "last")


def test_whoever_asks_for_the_best_epoch_on_few_entities_is_warned(tiny_encoder, tmp_path, caplog):
    assert train(AWKWARD, tiny_encoder, tmp_path, **{"trainer.tune": True})["trainer"]["keep_epoch"] == "best"
    assert "chosen partly by luck" in caplog.text


@pytest.mark.parametrize(("tune", "kept_epoch"), [(True, 1), (False, 3)])
def test_without_tuning_the_last_epoch_is_kept_with_raw_scores(
    tune, kept_epoch, tiny_corpus, tmp_path, monkeypatch
):
    monkeypatch.setattr(Progress, "best_epoch", 1)
    metrics = nerkit.train(experiment(tiny_corpus, decoder="br", epochs=3, tune=tune), tmp_path, device="cpu")
    assert metrics["best_epoch"] == kept_epoch
    manifest = json.loads((tmp_path / "model" / "nerkit.json").read_text())
    if not tune:
        assert (manifest["threshold"], manifest["calibration"]["continuous"]) == (0.5, [1, 0])
        assert metrics["validation"]["predicted"] == metrics["history"][-1]["validation"]["predicted"]
