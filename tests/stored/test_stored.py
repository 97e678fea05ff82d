"""What a release wrote must open in every later one. If this fails, add a migration: the files stay."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import nerkit
from nerkit.data.readers.opening import read_documents
from nerkit.models import folder as model_folder
from nerkit.models import saving
from nerkit.training.loop import checkpoints
from nerkit.training.loop.updating import Updater

VERSIONS = sorted(Path(__file__).parent.glob("v[0-9]"))


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "copy"))


def assert_predicts_the_same(model):
    expected = list(read_documents("found.jsonl"))
    found = list(nerkit.load(model, device="cpu").pipe(document.text for document in expected))
    assert {len(e.fragments) for document in expected for e in document.entities} >= {1, 3}
    for before, now in zip(expected, found, strict=True):
        assert {e: e.score for e in now.entities} == pytest.approx(
            {e: e.score for e in before.entities}, abs=1e-4
        )


def test_the_current_version_is_stored():
    assert f"v{max(model_folder.FORMAT_VERSION, checkpoints.FORMAT_VERSION)}" in [
        folder.name for folder in VERSIONS
    ]


def test_the_model_predicts_the_same(stored):
    assert_predicts_the_same("run/model")


def test_the_checkpoint_is_recovered_whole(stored, monkeypatch):
    tensors, update, first = load_file("run/checkpoint.safetensors"), Updater.__call__, {}
    by_number = {
        int(name.split("/")[1]): t.clone() for name, t in tensors.items() if name.endswith("/exp_avg")
    }
    moments = [by_number[number] for number in sorted(by_number)]
    progress = checkpoints.read_record(Path("run/checkpoint.safetensors"))["progress"]

    def watched(self, batches, step, factor):
        if not first:
            # The forest's gate has been added since, and has no state yet.
            state = self.optimizer.state
            known = [p for group in self.optimizer.param_groups for p in group["params"] if p in state]
            assert [state[p]["exp_avg"].shape for p in known] == [p.shape for p in known]
            assert not any(p in state for p in self.model.decoder.gate.parameters())
            first.update(step=step, moments=[state[p]["exp_avg"].clone() for p in known])
            shutil.copytree("run/model", "again")
            saving.write_tensors(saving.weights_of(self.model), Path("again/model.safetensors"))
        return update(self, batches, step, factor)

    monkeypatch.setattr(Updater, "__call__", watched)
    metrics = nerkit.train(json.loads(Path("run/config.json").read_text()), "run", device="cpu", recover=True)
    assert first["step"] == progress["step"] > 0
    torch.testing.assert_close(first["moments"], moments)
    assert metrics["history"][:1] == progress["history"]
    assert len(metrics["history"]) == 2
    assert_predicts_the_same("again")


def test_the_json_lines_are_read_whole(stored):
    records = [json.loads(line) for line in Path("corpus.jsonl").read_text().splitlines()]
    for record, document in zip(records, read_documents("corpus.jsonl"), strict=True):
        assert (document.text, list(document.pos)) == (record["text"], record["pos"])
        assert [(e.label, list(map(list, e.fragments))) for e in document.entities] == [
            (entity["label"], entity["fragments"]) for entity in record["entities"]
        ]


@pytest.mark.parametrize("name", ["br", "tagger", "export"])
@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("v*-models")), ids=lambda f: f.name)
def test_the_other_kinds_of_model_predict_the_same(folder, name):
    if name == "export":
        pytest.importorskip("onnxruntime", reason="needs the onnx extra")
    expected = list(read_documents(str(folder / f"{name}.jsonl")))
    found = nerkit.load(folder / name, device="cpu").pipe(expected)
    assert sum(len(document.entities) for document in expected) > 10
    for before, now in zip(expected, found, strict=True):
        assert {e: e.score for e in now.entities} == pytest.approx(
            {e: e.score for e in before.entities}, abs=1e-4
        )
