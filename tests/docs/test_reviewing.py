"""The page on reviewing, followed as it is written."""

import shlex
from pathlib import Path

import openpyxl

import nerkit
from tests.cli import output_of
from tests.docs.pages import blocks
from tests.tiny import build_encoder, write_corpus


def test_the_way_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    terms = [{"text": "rash", "label": "ADR"}]
    nerkit.build({"source": {"type": "terms", "terms": terms}}, "runs/first")
    write_corpus(Path("gold.jsonl"))
    Path("new").mkdir()
    Path("new/note.txt").write_text("A rash came. No rash judgement was made.", "utf-8")
    [block] = [block for block in blocks("reviewing.md", "sh") if "gold.jsonl" in block and "train=" in block]
    predict, train = (shlex.split(line)[1:] for line in block.splitlines())

    output_of(*predict)
    book = openpyxl.load_workbook("found.xlsx")
    column = [cell.value for cell in book.active[1]].index("verdict") + 1
    book.active.cell(2, column, "yes")
    book.active.cell(3, column, "no")
    book.save("found.xlsx")
    encoder = build_encoder(tmp_path / "encoder")
    output_of(*train, "--var", f"encoder={encoder}", "--var", "epochs=1", "-s", "runs/second")
    assert not any(d.has_only_verdicts for d in nerkit.read("runs/second/predictions/validation.gold.jsonl"))
    assert "found.xlsx" in Path("runs/second/metrics.json").read_text("utf-8")


def test_promising_a_precision(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nerkit.build({"source": {"type": "terms", "terms": [["rash", "ADR"]]}}, "runs/auto")
    gold = [nerkit.Document(f"rash {number}", [nerkit.Entity("ADR", [(0, 4)])]) for number in range(40)]
    nerkit.write(gold, "notes/test/gold.jsonl")
    assert "100% of the entities are accepted" in output_of(*shlex.split(blocks("reviewing.md", "sh")[0])[1:])
    assert nerkit.load("models/promised")("A rash.").entities[0].meta["status"] == "accept"
