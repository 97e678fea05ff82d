"""The commands of docs/tutorial.md, with a tiny encoder and one epoch."""

import csv
import shlex
from pathlib import Path

from tests.cli import output_of
from tests.docs.pages import blocks


def test_the_tutorial_runs_from_annotations_to_a_table_of_entities(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("posts.csv").write_text(blocks("tutorial.md", "csv")[0], encoding="utf-8")
    script = "".join(blocks("tutorial.md", "sh")).replace("\\\n", "")
    script = script.replace("sentence-transformers/all-MiniLM-L6-v2", shlex.quote(tiny_encoder))
    script = script.replace("epochs=8", "epochs=1 -o data.train_share=0.2")
    printed = {}
    for line in script.splitlines():
        program, *arguments = shlex.split(line)
        assert program == "nerkit"
        printed[" ".join(arguments[:2])] = output_of(*arguments)
    assert "nerkit train auto" in printed["data check"]
    assert "discontinuous" in printed["evaluate runs/auto"]
    assert Path("runs/auto/report.html").is_file()
    with Path("found.csv").open(encoding="utf-8-sig", newline="") as table:
        assert "label" in next(csv.reader(table))
