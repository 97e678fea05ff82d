"""Exports and ensembles of a run that is still training, or was cut off."""

import json
import shutil

import pytest

from nerkit.building import making
from nerkit.deployment.export import exporting
from nerkit.models.folder import ModelFolder
from tests.cli import output_of, refusal_of
from tests.deployment.test_export import needs_onnx
from tests.sources.test_ensemble import STORED_TAGGER


@pytest.fixture
def run(tiny_run, tmp_path):
    """As the run was before it had finished: with no card and no final scores."""
    run = shutil.copytree(
        tiny_run, tmp_path / "run", ignore=shutil.ignore_patterns("predictions", "README.md")
    )
    metrics = json.loads((run / "metrics.json").read_text())
    (run / "metrics.json").write_text(json.dumps({"data": metrics["data"]}))
    return run


def finish_with_another_epoch(run):
    folder = ModelFolder(run / "model")
    folder.write_manifest(folder.manifest | {"threshold": 0.987})
    (folder.path / "README.md").write_text("The scores of a later epoch.")


def finish_after(monkeypatch, module, name, run):
    function = getattr(module, name)

    def and_then_finish(*arguments):
        result = function(*arguments)
        finish_with_another_epoch(run)
        return result

    monkeypatch.setattr(module, name, and_then_finish)


@needs_onnx
def test_an_export_takes_nothing_from_an_epoch_that_ends_while_it_works(run, tmp_path, monkeypatch, caplog):
    threshold = ModelFolder(run / "model").manifest["threshold"]
    finish_after(monkeypatch, exporting, "_predict", run)
    output_of("export", run, tmp_path / "out", "--encoder-only")
    assert ModelFolder(tmp_path / "out").manifest["threshold"] == threshold
    assert not (tmp_path / "out/README.md").exists()
    assert "has not finished" in caplog.text


@needs_onnx
def test_a_model_that_is_replaced_while_it_is_read_is_not_exported(run, tmp_path, monkeypatch):
    finish_after(monkeypatch, exporting, "open_source", run)
    assert "while it was being read" in refusal_of("export", run, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_nor_does_it_join_an_ensemble(run, tmp_path, monkeypatch):
    finish_after(monkeypatch, making, "warn_if_unfinished", run)
    assert "while it was being read" in refusal_of("ensemble", run, STORED_TAGGER, "--output", tmp_path / "e")
    assert not (tmp_path / "e").exists()
