"""The examples in docs/python.md, run as they are written."""

from pathlib import Path

import nerkit
from tests.docs.pages import blocks
from tests.samples import found


def test_from_python(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = "\n".join(blocks("python.md", "python"))
    program = program.replace('"sentence-transformers/all-MiniLM-L6-v2"', repr(str(tiny_encoder)))
    exec(program.replace('"quickstart")', '"quickstart")[:20]'), names := {})
    assert found(nerkit.read("notes.jsonl")[-1:]) == [("Drug", "Lipitor"), ("ADR", "cramps")]
    assert len(names["predicted"]) == 20
    assert len(names["entities"]) == sum(len(document.entities) for document in names["predicted"])
    assert Path("found.csv").is_file()
