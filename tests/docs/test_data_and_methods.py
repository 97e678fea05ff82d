"""The examples in the pages on data, formats and methods, run as they are written."""

import json
import re
import shlex
from pathlib import Path

import _jsonnet
import pytest

import nerkit
from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.config.loading import load_config
from nerkit.text.preprocessor import Preprocessor
from tests.cli import output_of
from tests.docs.pages import DOCS, blocks
from tests.samples import found
from tests.tiny import model_config, untrained


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(jsonnet):
    Path("example.jsonnet").write_text(jsonnet, "utf-8")
    return "example.jsonnet"


def test_the_commands_on_data():
    nerkit.write(list(nerkit.read("validation", "quickstart"))[:20], "notes", "brat")
    for command in "".join(blocks("data.md", "sh")).splitlines():
        if command.startswith("nerkit data"):
            output_of(*shlex.split(command)[1:])
    assert [len(list(nerkit.read(f"halves/{split}"))) for split in ("train", "validation")] == [10, 10]
    assert len(list(nerkit.read("notes.conll"))) == 20
    marked = json.loads(Path("drugs.jsonl").read_text("utf-8").splitlines()[0])
    assert marked["annotated_only"] == {"labels": ["Drug"]}


def test_other_json():
    record = {"body": "a rash", "found": [{"kind": "ADR", "range": [2, 6]}]}
    Path("export.json").write_text(json.dumps([record]), "utf-8")
    command = blocks("formats.md", "sh")[0].replace("\\\n", "")
    assert json.loads(output_of(*shlex.split(command)[1:], "--json"))["labels"] == {"ADR": 1}


def test_the_preprocessors_defaults_and_the_table_of_tokens():
    stated = load_config(saved(blocks("data.md", "jsonnet")[-1]))
    assert check(Preprocessor, stated) == check(Preprocessor, {})
    rows = re.findall(r"^\| `(['{].*?)` \| `(.*?)` \| (.*) \|$", (DOCS / "data.md").read_text("utf-8"), re.M)
    assert rows
    for config, text, tokens in rows:
        tokenizer = build(nerkit.Tokenizer, load_config(saved(f"{{it: {config}}}"))["it"])
        assert " ".join(f"`{text[start:end]}`" for start, end in tokenizer.tokenize(text)) == tokens


def test_the_splitter(own_registry):
    exec(blocks("data.md", "python")[0], {"__name__": "data_page"})
    sentences = build(Preprocessor, {"splitter": "semicolons"}).sentences(
        nerkit.Document("rash; Itch. Cough ")
    )
    assert [sentence.words for sentence in sentences] == [["rash", ";"], ["Itch", ".", "Cough"]]


@pytest.mark.parametrize("decoder", blocks("methods.md", "jsonnet"), ids=lambda _: "")
def test_each_decoder_builds_and_has_a_loss(decoder):
    pipeline, sentences = untrained(
        model_config(decoder=json.loads(_jsonnet.evaluate_snippet("docs", decoder)))
    )
    assert pipeline.model(pipeline.model.batcher(sentences)) > 0


def test_tables(tiny_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("posts.csv").write_text("id,body\n007,Lipitor gave me pain.\n", "utf-8")
    for command in blocks("formats.md", "sh")[1].splitlines():
        output_of(*(tiny_run if word == "runs/quickstart" else word for word in shlex.split(command)[1:]))
    assert [document.id for document in nerkit.read("tagged.csv")] == ["007"]
    Path("tokens.csv").write_text(blocks("formats.md", "text")[0], "utf-8")
    assert found(nerkit.read("tokens.csv")) == [("PER", "Mira"), ("LOC", "Oslo")]
