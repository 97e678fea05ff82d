"""The commands of docs/few-labels.md, with tiny models and one epoch."""

import json
import re
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest

import nerkit
from nerkit import Coverage
from tests.chat import found_in, knowing, scripted_server
from tests.cli import output_of
from tests.docs.pages import blocks
from tests.documents import annotated
from tests.tiny import build_classifier


def test_the_guide_runs_from_terms_to_suggestions(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("terms.csv").write_text(blocks("few-labels.md", "csv")[0], encoding="utf-8")
    script = "".join(blocks("few-labels.md", "sh")).replace("\\\n", "")
    script = script.replace("sentence-transformers/all-MiniLM-L6-v2", shlex.quote(tiny_encoder))
    script = script.replace("dslim/bert-base-NER", shlex.quote(str(build_classifier(tmp_path / "tagger"))))
    printed = {}
    for line in re.sub(r"epochs=\d+", "epochs=1", script).splitlines():
        program, *arguments = shlex.split(line)
        assert program == "nerkit"
        printed[" ".join(arguments[:2])] = output_of(*arguments)

    found = json.loads(printed["predict models/terms"])["entities"]
    assert [(entity["text"], entity["label"], entity["meta"]["concepts"]) for entity in found] == [
        ("Muscle pain", "ADR", ["A4"]),
        ("Lipitor", "Drug", ["D1"]),
    ]
    assert {document.annotated_only for document in nerkit.read("drugs.jsonl")} == {Coverage(["Drug"])}
    assert sorted(nerkit.load("runs/first").labels) == ["ADR", "BodyPart", "Drug"]
    in_brat, in_label_studio = nerkit.read("next"), nerkit.read("next.json")
    assert len(in_brat) == 20
    assert 190 < sum(len(re.findall(r"\w+", document.text)) for document in in_label_studio) <= 200
    assert all(document.id.startswith("train-") for document in in_brat + in_label_studio)


def test_the_four_commands_give_a_student_that_needs_no_server(tiny_encoder, tmp_path, monkeypatch):
    if not (find_spec("openai") and find_spec("onnxruntime")):
        pytest.skip("needs the llm and onnx extras")
    monkeypatch.chdir(tmp_path)
    Path("labels.json").write_text(blocks("few-labels.md", "json")[0], encoding="utf-8")
    Path("posts.csv").write_text(
        "text\n" + "".join(f"On day {day} aspirin gave me a rash.\n" for day in range(60))
    )
    gold = [
        annotated(f"After {day} days aspirin gave me a rash.", ("Drug", "aspirin"), ("ADR", "rash"))
        for day in range(20)
    ]
    nerkit.write(gold, "twenty.jsonl")
    build, evaluate, train, export = (
        shlex.split(line)[1:] for line in blocks("few-labels.md", "console")[0].splitlines()
    )
    with scripted_server(knowing):
        output_of(*build)
        assert json.loads(output_of(*evaluate, "--json"))["f1"] == 1
        output_of(*train, "--var", f"encoder={tiny_encoder}", "--var", "layers=0", "--var", "epochs=12")
    output_of(*export)
    assert found_in(nerkit.load("exported")("On day 7 aspirin gave me a rash.")) == [
        ("Drug", "aspirin"),
        ("ADR", "rash"),
    ]
