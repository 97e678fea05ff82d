"""The examples in docs/extending.md, run as they are written."""

import json
import shlex
import sys
from pathlib import Path

from nerkit.testing import check_component
from tests.cli import output_of, refusal_of
from tests.docs.pages import blocks


def test_the_tutorial(tmp_path, monkeypatch, own_registry):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    *components, tests, subclass = blocks("extending.md", "python")
    components.append(subclass)
    Path("mine.py").write_text("\n\n".join(components), "utf-8")
    Path("mine.jsonnet").write_text(blocks("extending.md", "jsonnet")[0], "utf-8")
    Path("notes.txt").write_text(blocks("extending.md", "text")[0], "utf-8")
    train, predict = (shlex.split(line)[1:] for line in blocks("extending.md", "sh")[0].splitlines())
    monkeypatch.delitem(sys.modules, "mine", raising=False)

    output_of(*train)
    assert json.loads(Path("runs/mine/metrics.json").read_text())["validation"]["most_missed"] == {}
    found = json.loads(output_of(*predict))["entities"]
    assert [(e["label"], e["text"]) for e in found] == [("Drug", "Ibuprofen"), ("ADR", "stomach cramps")]
    assert float(Path("runs/mine/largest_gradient.txt").read_text()) > 0
    check_component(sys.modules["mine"].ScaledBiaffine, {"scale": 3, "hidden": 8})
    exec(tests, names := {})
    names["test_my_components"]()

    own_registry()
    del sys.modules["mine"]
    assert "the plugin mine" in refusal_of("predict", "runs/mine", "--text", "a")
