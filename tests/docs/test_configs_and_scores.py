"""The examples in the pages on configs, scoring and serving, run as they are written."""

import json
import shlex
from pathlib import Path

import pytest

import nerkit
from nerkit.config.building import build
from nerkit.metrics.scoring import score_documents
from tests.cli import output_of, refusal_of
from tests.docs.pages import blocks
from tests.documents import annotated


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(jsonnet):
    Path("example.jsonnet").write_text(jsonnet, "utf-8")
    return "example.jsonnet"


def test_the_configs_are_valid():
    whole, extended = blocks("configs.md", "jsonnet")
    assert "is valid" in output_of("validate", saved(whole), "--var", "train=notes")
    filled = json.loads(output_of("validate", saved(extended), "--json"))
    assert (filled["trainer"]["epochs"], filled["model"]["selector"]["type"]) == (4, "no_crossing")


def test_the_commands_on_configs_work():
    lines = [line for block in blocks("configs.md", "sh") for line in block.splitlines()]
    for line in lines:
        if not line.startswith("nerkit train"):
            assert output_of(*shlex.split(line, comments=True)[1:])
    command, _, message = blocks("configs.md", "console")[0].partition("\n")
    assert refusal_of(*shlex.split(command)[2:]) == message


def test_the_metric(own_registry):
    exec(blocks("scoring.md", "python")[0], {"__name__": "scoring_page"})
    gold = annotated("a b", ("A", "a"))
    pairs = [(gold, gold), (gold, annotated("a b", ("A", "b")))]
    assert score_documents(pairs, [build(nerkit.Metric, "perfect_documents")])["perfect_documents"] == 0.5


def test_the_spacy_pipeline(tiny_run, capsys):
    pytest.importorskip("spacy", reason="needs the spacy extra")
    code = blocks("serving.md", "python")[0]
    exec(code.replace('"runs/quickstart"', f"{str(tiny_run)!r}, 'threshold': 0.01"), names := {})
    assert 0 < len(capsys.readouterr().out.splitlines()) == len(names["doc"].spans["sc"])
