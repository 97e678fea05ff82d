"""The examples in the pages on prediction and writing components, run as they are written."""

import json
import re
import shlex
import sys
from pathlib import Path

from nerkit.config.loading import shipped_configs
from nerkit.testing import check_component
from tests.cli import output_of, refusal_of
from tests.docs.pages import DOCS, blocks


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


def test_prediction_from_python(tiny_run, capsys):
    exec(blocks("prediction.md", "python")[0].replace('"runs/quickstart"', repr(str(tiny_run))), {})
    printed = capsys.readouterr().out
    assert "Lipitor" in printed
    assert "n-2" in printed


def test_every_shipped_config_is_in_the_docs():
    pages = [*DOCS.glob("*.md"), DOCS.parent / "README.md"]
    named = set(re.findall(r"\w+", "".join(page.read_text("utf-8") for page in pages)))
    assert set(shipped_configs()) <= named


def test_every_link_between_pages_leads_somewhere():
    for page in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]:
        for target, anchor in re.findall(r"\]\((?!http)([\w./]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8"), re.MULTILINE)
                slugs = {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
                assert anchor in slugs, f"{page.name} links to {target}#{anchor}"
