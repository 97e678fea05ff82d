"""``nerkit build``, and the checks of a user's own source."""

import json
from pathlib import Path

import pytest

import nerkit
from nerkit import Candidate, Document, Entity
from nerkit.testing import check_component
from tests.cli import output_of, refusal_of
from tests.plugin import Codes, Patterns


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def config(**keys):
    Path("model.json").write_text(json.dumps(keys))
    return "model.json"


def test_a_config_and_the_command_make_the_same_list():
    Path("drugs.txt").write_text("aspirin\nIbuprofen\n")
    name = config(source={"type": "terms", "terms": "drugs.txt", "labels": ["Drug"], "case": "keep"})
    assert "is valid" in output_of("validate", name)
    output_of("build", name, "--output", "built")
    output_of("terms", "drugs.txt", "--label", "Drug", "--case", "keep", "--output", "direct")
    for file in Path("direct").iterdir():
        assert file.read_text() == Path("built", file.name).read_text()
    assert [entity.text for entity in nerkit.load("built")("Aspirin or aspirin").entities] == ["aspirin"]


def test_validation_data_calibrates_any_source():
    # Half of the matches are wrong, although each has the score 0.9.
    gold = [Document(f"rash {number}", [Entity("ADR", [(0, 4)])] * (number % 2)) for number in range(200)]
    nerkit.write(gold, "gold.jsonl")
    name = config(
        source={"type": "test_patterns", "patterns": {"ADR": "rash"}}, data={"validation": "gold.jsonl"}
    )
    assert "precision is 50.0, recall 100.0" in output_of("build", name, "--output", "model")
    assert nerkit.load("model")("rash").entities[0].score == pytest.approx(0.5, abs=0.05)
    assert "fitted to 200 validation" in Path("model/README.md").read_text()


def test_not_even_force_replaces_what_a_model_is_made_from():
    Path("lists").mkdir()
    Path("lists/drugs.txt").write_text("aspirin\n")
    name = config(source={"type": "terms", "terms": "lists/drugs.txt"})
    assert "is an input" in refusal_of("build", name, "--output", "lists", "--force")
    output_of("build", name, "--output", "terms")
    output_of("build", name, "--output", "terms", "--force")
    name = config(source={"type": "model", "path": "terms"})
    assert "is an input" in refusal_of("build", name, "--output", "terms", "--force")


def test_a_label_that_is_the_outputs_name_is_no_input():
    source = {"type": "terms", "terms": [["aspirin", "drugs"], ["rash", "ADR"]], "labels": ["drugs"]}
    for _ in range(2):
        assert nerkit.build({"source": source}, "drugs", force=True)["labels"] == ["drugs"]


def test_data_that_nothing_uses_is_mentioned(caplog):
    nerkit.build({"source": {"type": "terms", "terms": [("rash", "ADR")]}}, "terms")
    gold = [Document("rash", [Entity("ADR", [(0, 4)])])]
    overrides = {"data.train": gold, "data.validation": gold}
    nerkit.build({"source": {"type": "model", "path": "terms"}}, "copy", overrides=overrides)
    assert "training data is not used" in caplog.text and "validation data is not used" in caplog.text


@pytest.mark.parametrize(
    ("candidate", "fault"),
    [
        (Candidate("ADR", [(2, 2)], 0.5), "is empty"),
        (Candidate("ADR", (0, 3), 0.5), "is not written as"),
        (Candidate("ADR", [(0, 3)], 87), "not from 0 to 1"),
        (Entity("ADR", [(0, 3)]), "is not written as"),
    ],
)
def test_a_sources_mistake_in_prediction_is_named(candidate, fault, monkeypatch):
    nerkit.build({"source": {"type": "test_patterns", "patterns": {"ADR": "rash"}}}, "model")
    monkeypatch.setattr(Patterns, "find", lambda self, document: [candidate])
    assert fault in refusal_of("predict", "model", "--text", "rash")


def test_a_sources_fragments_may_be_lists(monkeypatch):
    nerkit.build({"source": {"type": "test_patterns", "patterns": {"ADR": "a"}}, "selector": "flat"}, "model")
    found = [Candidate("ADR", [[0, 4]], 0.9), Candidate("ADR", [[0, 2]], 0.8)]
    monkeypatch.setattr(Patterns, "find", lambda self, document: found)
    assert nerkit.load("model")("rash").entities == [Entity("ADR", [(0, 4)])]


def test_a_source_needs_labels():
    name = config(source={"type": "test_patterns", "patterns": {}})
    assert "must set labels" in refusal_of("build", name, "--output", "model")


def test_a_config_for_the_other_command_is_sent_there():
    assert "'nerkit train'" in refusal_of("build", "quickstart", "--output", "model")
    assert "'nerkit build'" in refusal_of("train", config(source="terms"))
    assert "{type: 'model', path: FOLDER}" in refusal_of("build", config(source="network"), "--output", "m")


def test_a_folder_cannot_send_the_loader_to_another_model():
    nerkit.build({"source": {"type": "terms", "terms": [("rash", "ADR")]}}, "model")
    manifest = json.loads(Path("model/nerkit.json").read_text())
    Path("model/nerkit.json").write_text(json.dumps(manifest | {"source": {"type": "model", "path": "."}}))
    assert "names another model" in refusal_of("predict", "model", "--text", "rash")


def test_sound_components_pass_their_checks():
    check_component(Patterns, {"patterns": {"ADR": "pain"}})
    check_component(nerkit.Source.by_name("terms"), {"terms": [["pain", "ADR"]]})
    Path("codes.json").write_text('{"aspirin": ["D1"]}')
    check_component(Codes, {"table": "codes.json"})


@pytest.mark.parametrize(
    ("find", "fault"),
    [
        (lambda self, document: [], "finds nothing"),
        (lambda self, document: [Candidate("ADR", ((0, 9),), 0.5)], "outside the text"),
        (lambda self, document: [Candidate("Drug", ((0, 1),), 0.5)], "not among its labels"),
        (lambda self, document: [Candidate("ADR", ((0, 1),), 7)], "not from 0 to 1"),
        (lambda self, d: [Candidate("ADR", [(0, 1)], 1, {"a": {1}})][: len(d.text)], "JSON values"),
        (lambda self, d: [Candidate("ADR", e.fragments[:1], 1) for e in d.entities or ()], "own entities"),
    ],
)
def test_a_faulty_source_is_caught(find, fault, monkeypatch):
    monkeypatch.setattr(Patterns, "find", find)
    with pytest.raises(AssertionError, match=fault):
        check_component(Patterns, {"patterns": {"ADR": "pain"}})


def test_a_stage_that_does_not_save_what_it_read_is_caught(monkeypatch):
    Path("codes.json").write_text('{"aspirin": ["D1"]}')
    monkeypatch.setattr(Codes, "save", lambda self, folder: (folder / "codes.json").write_text("{}"))
    with pytest.raises(AssertionError, match="once it is saved"):
        check_component(Codes, {"table": "codes.json"})
