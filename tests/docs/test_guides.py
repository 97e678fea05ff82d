"""The examples in the guides to configs, training, evaluating, predicting and deploying."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import nerkit
from tests.cli import output_of
from tests.docs.pages import DOCS, blocks


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def users_files(tiny_run, tiny_corpus):
    """The runs and the data that the guides take for granted."""
    for run in ("runs/auto", "runs/second"):
        shutil.copytree(tiny_run, run)
    denied = nerkit.Entity("ADR", [(3, 7)], meta={"attributes": {"negated": True}})
    nerkit.write([*nerkit.read(tiny_corpus), nerkit.Document("No rash.", [denied])], "notes/test/gold.jsonl")
    Path("posts.csv").write_text("id,text\n007,Lipitor gave me pain.\n", "utf-8")


def commands(page):
    """The arguments of each of a page's nerkit commands."""
    script = "".join(blocks(page, "sh")).replace("\\\n", "")
    lines = [shlex.split(line, comments=True) for line in script.splitlines()]
    return [arguments for program, *arguments in lines if program == "nerkit"]


def without(flag, arguments):
    """The arguments, less a flag and its value."""
    if flag not in arguments:
        return arguments
    position = arguments.index(flag)
    return arguments[:position] + arguments[position + 2 :]


def filled_in(jsonnet):
    Path("example.jsonnet").write_text(jsonnet, "utf-8")
    return json.loads(output_of("validate", "example.jsonnet", "--json"))


def test_the_page_on_configs():
    whole, extended = blocks("configs.md", "jsonnet")
    Path("mine.jsonnet").write_text(whole, "utf-8")
    for arguments in commands("configs.md"):
        if arguments[0] != "train":
            assert output_of(*arguments)
    config = filled_in(extended)
    assert (config["trainer"]["epochs"], config["model"]["selector"]["type"]) == (4, "no_crossing")


@pytest.mark.parametrize("page", ["training.md", "deploying.md"])
def test_the_commands_that_train_name_valid_configs(page):
    training = [arguments for command, *arguments in commands(page) if command == "train"]
    assert training
    for arguments in training:
        assert "is valid" in output_of("validate", *without("-s", arguments))


def test_the_settings_in_the_page_on_training_are_valid():
    overrides = re.findall(r"`(-o [^`]+)`", (DOCS / "training.md").read_text("utf-8"))
    assert overrides
    for override in overrides:
        assert "is valid" in output_of("validate", "auto", "--var", "train=notes", *shlex.split(override))
    sources = filled_in(blocks("training.md", "jsonnet")[0])["data"]["train"]
    assert [source["weight"] for source in sources] == [2, 1]


def test_the_page_on_evaluating(users_files):
    Path("tagged.txt").write_text("Mira B-PER B-PER\nsleeps O O\n", "utf-8")
    output_of("predict", "runs/auto", "notes/test", "--output", "predicted.jsonl")
    for arguments in commands("evaluating.md"):
        if "--folds" not in arguments:
            output_of(*arguments)
    for written in ("runs/auto/report.html", "report.html", "other.html", "audit.html", "audit.json"):
        assert Path(written).is_file()


def test_the_page_on_predicting(users_files, own_registry, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    stage = next(block for block in blocks("extending.md", "python") if "Stage.register" in block)
    Path("mine.py").write_text(f"import nerkit\n{stage}", "utf-8")
    Path("drugs.txt").write_text("aspirin\n", "utf-8")
    for name, config in zip(["drugs", "staged"], blocks("predicting.md", "jsonnet"), strict=True):
        Path(f"{name}.jsonnet").write_text(config, "utf-8")
    for arguments in commands("predicting.md"):
        output_of(*without("--workers", arguments))
    del sys.modules["mine"]

    assert [entity.label for entity in nerkit.load("models/drugs")("I took aspirin.").entities] == ["Drug"]
    gold, staged = nerkit.read("notes/test"), nerkit.read("staged.jsonl")
    assert [document.entities for document in staged] == [document.entities for document in gold]
    assert staged[0].entities[0].meta == {"attributes": {"negated": False}}
    assert nerkit.read("found.jsonl")[-1].id == "007"
    assert nerkit.load("models/both").labels == nerkit.load("runs/auto").labels


def test_the_spacy_pipeline(tiny_run, capsys):
    pytest.importorskip("spacy", reason="needs the spacy extra")
    code = blocks("deploying.md", "python")[0]
    exec(code.replace('"runs/auto"', f"{str(tiny_run)!r}, 'threshold': 0.01"), names := {})
    assert 0 < len(capsys.readouterr().out.splitlines()) == len(names["doc"].spans["sc"])
