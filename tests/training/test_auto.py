"""``auto`` chooses from the data, says so, and saves a plain config."""

import json

import pytest

import nerkit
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


def test_with_few_entities_it_augments_and_tunes_nothing(tiny_encoder, tmp_path, caplog):
    config = train(AWKWARD, tiny_encoder, tmp_path, **{"trainer.epochs": 2})
    assert [augmenter["type"] for augmenter in config["trainer"]["augmenters"]] == ["mention_replacement"]
    assert not config["trainer"]["tune"]
    assert "Nothing was chosen on it" in caplog.text and "The 95% interval of its F1" in caplog.text


@pytest.mark.parametrize("repeats", [True, False])
def test_validation_that_was_trained_on_is_warned_of(repeats, tiny_encoder, tmp_path, caplog):
    variables = {"train": AWKWARD[:3] if repeats else AWKWARD[2:], "validation": AWKWARD[:2]}
    nerkit.train("auto", tmp_path, variables=variables | {"encoder": tiny_encoder, "epochs": 1}, device="cpu")
    assert ("2 of the 2 validation documents are in the training data" in caplog.text) == repeats


def test_patience_is_a_choice_on_validation_even_without_tuning(tiny_encoder, tmp_path, caplog):
    train(AWKWARD, tiny_encoder, tmp_path, **{"trainer.tune": False, "trainer.patience": 1})
    assert "it still decided when training stopped" in caplog.text and "Nothing was chosen" not in caplog.text


@pytest.mark.parametrize(("limit", "augmenter_count"), [("_FEW_ENTITIES", 0), ("_ENOUGH_FOR_A_THRESHOLD", 1)])
def test_with_enough_entities_it_tunes(limit, augmenter_count, tiny_encoder, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(f"nerkit.training.choosing.{limit}", 5)
    trainer = train(AWKWARD, tiny_encoder, tmp_path)["trainer"]
    assert trainer["tune"] and len(trainer["augmenters"]) == augmenter_count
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
