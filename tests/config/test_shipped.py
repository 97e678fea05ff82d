"""The shipped configs: how they are listed and copied, and what they take."""

import json
import re
import shlex

import pytest

from nerkit import DatasetReader
from nerkit.config.assignments import parse_assignments
from nerkit.config.building import build
from nerkit.config.catalog import UNGROUPED, catalog, command_for
from nerkit.config.loading import load_config, shipped_configs
from nerkit.errors import ConfigError
from tests.cli import output_of, refusal_of, run

WRITTEN_OUT = ["br_genia", "s2f_genia", "s2f_cadec", "br", "s2f", "hybrid"]


@pytest.mark.parametrize("name", ["quickstart", "br_wnut17", "tagger", "hybrid"])
def test_a_printed_config_works_in_any_folder(name, tmp_path):
    (tmp_path / "mine.jsonnet").write_text(output_of("configs", name), "utf-8")
    variables = {"train": "notes"} if name in ("tagger", "hybrid") else {}
    assert load_config(tmp_path / "mine.jsonnet", variables) == load_config(name, variables)


@pytest.mark.parametrize("name", WRITTEN_OUT)
def test_the_methods_are_written_out_with_no_import(name):
    assert not re.search(r"\bimport\b", shipped_configs()[name].read_text("utf-8"))


@pytest.fixture
def counted_in_utf16(tmp_path):
    (path := tmp_path / "export.jsonl").write_text(json.dumps({"text": "😷 ab cd", "label": [[3, 5, "X"]]}))
    return path


def entity_texts(config):
    documents = build(DatasetReader, config["data"]["reader"]).read(config["data"]["train"])
    return [entity.text for document in documents for entity in document.entities]


@pytest.mark.parametrize("format", [[], ["--format", "doccano"]])
@pytest.mark.parametrize("option", [["--option", "offsets=utf16"], ["--offsets", "utf16"]])
def test_data_check_advises_the_options_that_it_was_given(counted_in_utf16, format, option):
    shown = output_of("data", "check", counted_in_utf16, *format, *option)
    _, _, name, *words = shlex.split(shown.partition("Start with: ")[2])
    config = load_config(name, parse_assignments(words[1::2]))
    assert "utf16" in json.dumps(config) and entity_texts(config) == ["ab"]


@pytest.mark.parametrize("name", ["br", "s2f", "hybrid", "tagger"])
def test_ones_own_data_takes_the_readers_options(name, counted_in_utf16):
    for format, unit, expected in [
        (None, "utf16", "ab"),
        ("auto", "code_points", "b"),
        ("doccano", "utf16", "ab"),
    ]:
        variables = {"train": counted_in_utf16, "format": format, "options": {"offsets": unit}}
        assert entity_texts(load_config(name, variables)) == [expected]
    with pytest.raises(ConfigError, match="options must be an object, such as"):
        load_config(name, parse_assignments(["train=notes", "options=offsets=utf16"]))


def test_every_config_is_listed_in_a_group_with_its_summary():
    assert UNGROUPED not in catalog(), "Add the new config to training_configs/catalog.toml."
    listing = output_of("configs")
    rows = dict(line.split(None, 1) for line in listing.splitlines() if line.startswith("  "))
    assert sorted(rows) == sorted(shipped_configs())
    assert all(row.endswith(".") for row in rows.values())
    assert listing.startswith("Start here\n  quickstart ")
    assert rows["s2f_fda_small"] == "s2f on FDA ADR."


@pytest.mark.parametrize("name", shipped_configs())
def test_a_copy_comes_with_the_command_that_runs_it(name, tmp_path):
    is_built = re.search(r"^  source:", shipped_configs()[name].read_text("utf-8"), re.MULTILINE)
    expected = "build" if is_built else "sweep" if name.startswith("sweep_") else "train"
    assert command_for(name) == expected
    assert f"run: nerkit {expected} " in output_of("configs", name, "--copy", tmp_path / "mine.jsonnet")


def test_a_copy_never_imports_a_users_file_unannounced(tmp_path):
    assert "would import itself" in refusal_of("configs", "quickstart", "--copy", tmp_path / "hybrid.jsonnet")
    assert run("configs", "hybrid", "--copy", tmp_path).err == ""
    assert "imports your" in run("configs", "quickstart", "--copy", tmp_path).err
