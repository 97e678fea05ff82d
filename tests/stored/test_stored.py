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

HERE = Path(__file__).parent
VERSIONS = sorted(HERE.glob("v[0-9]"))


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


def test_the_current_versions_are_stored():
    manifests = [json.loads(path.read_text(encoding="utf-8")) for path in HERE.rglob("nerkit.json")]
    assert model_folder.FORMAT_VERSION in {manifest["format_version"] for manifest in manifests}
    assert f"v{checkpoints.FORMAT_VERSION}" in [folder.name for folder in VERSIONS]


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


def answers_of(model):
    """Each entity by its document's number, as the release predicted it and as the model does now."""
    before = nerkit.read(HERE / f"{model}.jsonl")
    now = nerkit.load(HERE / model, device="cpu").pipe(document.text for document in before)
    return [
        {
            (number, entity): entity
            for number, document in enumerate(documents)
            for entity in document.entities
        }
        for documents in (before, now)
    ]


def scores(answers):
    return {place: entity.score for place, entity in answers.items()}


@pytest.mark.parametrize(
    "model",
    [
        *(f"v1-models/{name}" for name in ("br", "tagger", "export")),
        *(f"v1-sources/{name}" for name in ("gaps", "standalone", "standalone-int8", "terms", "ensemble")),
        "v1-classifier/standalone",
        "v2-linker/terms",
        *(f"v3-attributes/{name}" for name in ("network", "standalone")),
        "v4-promise/terms",
        "v5-decoders/standalone-int8",
    ],
)
def test_the_other_kinds_of_model_predict_the_same(model):
    if "export" in model or "standalone" in model:
        pytest.importorskip("onnxruntime", reason="needs the onnx extra")
    before, now = answers_of(model)
    assert len(before) > 10
    # In int8, the release's scores depended a little on the other documents of a batch.
    assert scores(now) == pytest.approx(scores(before), abs=0.05 if "int8" in model else 1e-4)
    for place, entity in before.items():
        assert now[place].meta.keys() == entity.meta.keys()
        for key, value in entity.meta.items():
            assert now[place].meta[key] == (
                pytest.approx(value, abs=1e-3) if isinstance(value, float) else value
            )


def test_a_list_in_an_ensemble_now_abstains_so_the_stored_fit_is_dropped(caplog):
    before, now = answers_of("v1-sources/ensemble-with-terms")
    assert "that fit is not used" in caplog.text
    assert {place: e.meta for place, e in now.items()} == {place: e.meta for place, e in before.items()}
    by_network, by_list = (answers_of(f"v1-sources/{member}")[0] for member in ("gaps", "terms"))
    for place, score in scores(by_network).items():
        mean = (score + 1) / 2 if place in by_list else score
        assert now[place].score == pytest.approx(mean, abs=1e-4)
