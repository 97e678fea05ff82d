"""The examples in docs/extending.md, run as they are written."""

import json
import shlex
import sys
from pathlib import Path

import pytest

import nerkit
from nerkit.testing import check_component
from tests.cli import output_of, refusal_of
from tests.docs.pages import blocks
from tests.tiny import save_terms

TEXT = "Aspirin gave me no rash."
FINDINGS = [("Aspirin", False), ("rash", True)]


@pytest.fixture
def checks(tmp_path, monkeypatch, own_registry):
    """Writes the page's files in a new current folder, and gives the text of its test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    components = blocks("extending.md", "python")
    (tests,) = (block for block in components if "def test_" in block)
    components.remove(tests)
    Path("mine.py").write_text("\n\n".join(components), "utf-8")
    for name, config in zip(("rules", "mine"), blocks("extending.md", "jsonnet"), strict=True):
        Path(f"{name}.jsonnet").write_text(config, "utf-8")
    Path("notes.txt").write_text(blocks("extending.md", "text")[0], "utf-8")
    yield tests
    sys.modules.pop("mine", None)


def commands(number):
    return [shlex.split(line)[1:] for line in blocks("extending.md", "sh")[number].splitlines()]


def findings(entities):
    return [(entity["text"], entity["meta"]["attributes"]["negated"]) for entity in entities]


def predicted_by(model):
    return findings(json.loads(output_of("predict", model, "--text", TEXT))["entities"])


@pytest.fixture
def rules(checks):
    build, predict = commands(0)
    assert "Its stages are: denied." in output_of(*build)
    assert findings(json.loads(output_of(*predict))["entities"]) == FINDINGS
    return "rules"


def test_the_source_and_the_stage_are_served(rules):
    pytest.importorskip("fastapi", reason="needs the serve extra")
    from tests.deployment.server.conftest import Service

    service = Service(nerkit.load(rules))
    try:
        assert findings(service.predict(TEXT).json["documents"][0]["entities"]) == FINDINGS
    finally:
        service.server.should_exit = True
        service.thread.join()


def test_they_join_an_ensemble(rules):
    save_terms([("gave", "Verb")], "list")
    output_of("ensemble", "list", rules, "--output", "both")
    # The stage sees the other member's entities too.
    assert predicted_by("both") == [("Aspirin", False), ("gave", False), ("rash", True)]


def test_they_teach_a_student_which_keeps_the_stage(rules, tiny_encoder):
    texts = [TEXT, "A rash came after ibuprofen.", "I feel well."]
    # The copies differ in their spaces, so that those which are held out take no others with them.
    copies = [nerkit.Document(text + " " * spaces) for spaces in range(20) for text in texts]
    variables = {"teacher": rules, "text": copies, "encoder": tiny_encoder, "layers": 0, "epochs": 5}
    nerkit.train("distill", "student", variables=variables, overrides={"trainer.batch_pieces": 64})
    assert predicted_by("student") == FINDINGS
    assert "Stages, in order: denied" in Path("student/model/README.md").read_text("utf-8")


def test_the_stage_that_learns_keeps_what_it_learned(rules):
    train = [nerkit.Document("rash", [nerkit.Entity("ADR", [(0, 4)], meta={"concepts": ["C1"]})])]
    config = {"source": {"type": "model", "path": rules}, "stages": ["known_names"], "data": {"train": train}}
    nerkit.build(config, "linked")
    assert [entity.meta["concepts"] for entity in nerkit.load("linked")(TEXT).entities] == [[], ["C1"]]


def test_the_parts_of_a_network(checks, own_registry):
    train, predict = commands(1)
    output_of(*train)
    assert json.loads(Path("runs/mine/metrics.json").read_text())["validation"]["most_missed"] == {}
    found = json.loads(output_of(*predict))["entities"]
    assert [(e["label"], e["text"]) for e in found] == [("Drug", "Ibuprofen"), ("ADR", "stomach cramps")]
    assert float(Path("runs/mine/largest_gradient.txt").read_text()) > 0
    check_component(sys.modules["mine"].ScaledBiaffine, {"scale": 3, "hidden": 8})
    check_component(sys.modules["mine"].Clipped)
    exec(checks, names := {})
    names["test_my_components"]()

    own_registry()
    del sys.modules["mine"]
    assert "the plugin mine" in refusal_of("predict", "runs/mine", "--text", "a")
