import json
import shutil
from dataclasses import replace

import pytest

import nerkit
from tests.cli import refusal_of
from tests.tiny import AWKWARD, build_encoder, experiment, write_corpus

TEXT = "Severe joint pain after Lipitor ."


def scored(model):
    return [(entity, entity.score) for entity in nerkit.load(model, threshold=0.001)(TEXT).entities]


@pytest.fixture
def copy(tiny_run, tmp_path):
    return shutil.copytree(tiny_run / "model", tmp_path / "copy")


def edit(folder, change):
    manifest = json.loads((folder / "nerkit.json").read_text())
    change(manifest)
    (folder / "nerkit.json").write_text(json.dumps(manifest))


def test_a_moved_model_needs_no_encoder_vectors_or_data(tmp_path):
    (inputs := tmp_path / "inputs").mkdir()
    (inputs / "vectors.txt").write_text("joint 1 2\npain 3 4\n")
    tagged = [replace(d, tokens=[(0, 1), (1, len(d.text))], pos=["X", "Y"]) for d in AWKWARD[-1:]]
    config = experiment(
        write_corpus(inputs / "data.jsonl", AWKWARD + tagged), build_encoder(inputs / "encoder")
    )
    config["model"]["embedders"] += [
        {"type": "word_vectors", "source": str(inputs / "vectors.txt")},
        "pos",
        "position",
    ]
    nerkit.train(config, tmp_path / "run")
    before = scored(tmp_path / "run")
    moved = shutil.move(tmp_path / "run" / "model", tmp_path / "moved")
    shutil.rmtree(inputs)
    shutil.rmtree(tmp_path / "run")
    assert before
    assert scored(moved) == before
    assert {path.suffix for path in moved.rglob("*") if path.is_file()} <= {
        ".json",
        ".safetensors",
        ".txt",
        ".md",
    }


def test_a_later_format_asks_for_an_upgrade(copy):
    edit(copy, lambda manifest: manifest.update(format_version=99))
    assert "Upgrade nerkit" in refusal_of("predict", copy, "--text", TEXT)


def test_loading_names_a_missing_plugin_and_imports_nothing(copy, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open(__file__ + '.ran', 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    edit(copy, lambda manifest: manifest["model"].update(selector={"type": "planted.Selector"}))
    edit(copy, lambda manifest: manifest.update(plugins=["planted"]))
    message = refusal_of("predict", copy, "--text", TEXT)
    assert "the plugin planted" in message
    assert "--include-package" in message
    assert not (tmp_path / "planted.py.ran").exists()


@pytest.mark.parametrize(
    "name",
    [
        "nerkit.json",
        "vocabulary.json",
        "model.safetensors",
        "embedders/0/config.json",
        "embedders/0/tokenizer.json",
    ],
)
@pytest.mark.parametrize("damage", ["cut", "deleted"])
def test_a_damaged_folder_is_one_message(copy, name, damage):
    if damage == "cut":
        (copy / name).write_bytes((copy / name).read_bytes()[:40])
    else:
        (copy / name).unlink()
    assert str(copy) in refusal_of("predict", copy, "--text", TEXT)


def test_a_name_on_the_hub_loads_from_its_cache(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository, commit = tmp_path / "models--owner--tiny", "0" * 40
    shutil.copytree(tiny_run / "model", repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    assert scored("owner/tiny") == scored(tiny_run)
    assert "Hugging Face Hub" in refusal_of("predict", "owner/other", "--text", TEXT)


def test_weights_that_changed_but_kept_their_length_are_refused(copy):
    weights = (copy / "model.safetensors").read_bytes()
    half = len(weights) // 2
    (copy / "model.safetensors").write_bytes(weights[:half] + bytes(len(weights) - half))
    refusal = refusal_of("predict", copy, "--text", TEXT)
    assert "incomplete or damaged" in refusal
    assert "model.safetensors does not have the checksum" in refusal


@pytest.mark.parametrize("missing", ["embedders", "embedders/0/config.json"])
def test_a_model_without_its_embedders_files_is_incomplete(copy, missing):
    shutil.move(copy / missing, copy.parent / "elsewhere")
    refusal = refusal_of("predict", copy, "--text", TEXT)
    assert "incomplete or damaged" in refusal
    assert "Hub" not in refusal
