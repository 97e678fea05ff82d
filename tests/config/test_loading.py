import json
from pathlib import Path

import pytest

from nerkit.config import loading
from nerkit.config.assignments import apply_overrides, parse_assignments
from nerkit.config.loading import config_name, load_config
from nerkit.config.variables import declared_variables
from nerkit.errors import ConfigError

TINY = """// A tiny config.
local shared = import 'lib/shared.libsonnet';
function(train, epochs=3, flag=true) { train: train, epochs: epochs, size: if flag then shared.size else 0 }
"""


@pytest.fixture(autouse=True)
def shipped(tmp_path, monkeypatch):
    folder = tmp_path / "shipped"
    (folder / "lib").mkdir(parents=True)
    (folder / "lib" / "shared.libsonnet").write_text("{ size: 7 }")
    (folder / "tiny.jsonnet").write_text(TINY)
    monkeypatch.setattr(loading, "shipped_folder", lambda: folder)
    monkeypatch.chdir(tmp_path)


def written(text, name="mine.jsonnet"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("false", False),
        ("True", True),
        ("null", None),
        ("none", "none"),
        ("2e-5", 2e-5),
        (".5", 0.5),
        ("-3", -3),
        ("007", "007"),
        ("NaN", "NaN"),
        ("1e999", "1e999"),
        (r"C:\new\train", r"C:\new\train"),
        ("a=b", "a=b"),
        ("", ""),
        ("[1, 2]", [1, 2]),
        ("{type: 'none'}", {"type": "none"}),
        ('"true"', "true"),
        ("[old] notes", "[old] notes"),
    ],
)
def test_values_are_typed(text, value):
    parsed = parse_assignments([f"key={text}"])["key"]
    assert parsed == value and isinstance(parsed, type(value))


@pytest.mark.parametrize("assignment", ["epochs", "=3"])
def test_an_assignment_needs_a_name_and_a_value(assignment):
    with pytest.raises(ConfigError, match="NAME=VALUE"):
        parse_assignments([assignment])


@pytest.mark.parametrize("train", [r"C:\new\train", 'it\'s "é" 😷'])
def test_variables_reach_a_shipped_config_unharmed(train):
    variables = parse_assignments([f"train={train}", "epochs=2e-5", "flag=false"])
    assert load_config("tiny", variables) == {"train": train, "epochs": 2e-5, "size": 0}


def test_a_numeric_variable_keeps_its_spelling_through_jsonnet():
    assert load_config("tiny", parse_assignments(["train=2024.10"]))["train"].spelling == "2024.10"


def test_a_copied_config_still_finds_the_library():
    assert load_config(written(TINY), {"train": Path("x")}) == {"train": "x", "epochs": 3, "size": 7}


def test_a_folder_with_a_shipped_configs_name_does_not_hide_it():
    Path("tiny").mkdir()
    assert load_config("tiny", {"train": "x"})["size"] == 7


def test_unknown_and_missing_variables_come_together():
    with pytest.raises(
        ConfigError, match=r"(?s)no variable 'epoch'. Did you mean 'epochs'\?.*--var train=VALUE"
    ):
        load_config("tiny", {"epoch": 1})


def test_a_config_that_only_imports_a_function():
    name = written("import 'tiny.jsonnet'")
    assert load_config(name, {"train": "x"})["train"] == "x"
    with pytest.raises(ConfigError, match="needs --var train=VALUE"):
        load_config(name)
    with pytest.raises(ConfigError, match="epoch"):
        load_config(name, {"train": "x", "epoch": 1})


@pytest.mark.parametrize("name", ["plain.jsonnet", "plain.json"])
def test_a_variable_is_never_ignored(name):
    with pytest.raises(ConfigError, match="takes no variables"):
        load_config(written('{"a": 1}', name), {"epochs": 1})


def test_parameters_are_read_past_comments_strings_and_locals():
    text = """# function(no)
    local f = function(inner) { local x = ';'; }, s = |||
      it's ; function(never)
    |||;
    /* ( */ function(a, b=[1, ')'], c=f(1, 2), // d,
                     e=@'x\\', g,) {}"""
    assert declared_variables(text) == {"a": True, "b": False, "c": False, "e": False, "g": True}


def test_json_keeps_its_order_and_takes_overrides():
    name = written(b"\xef\xbb\xbf" + json.dumps({"z": 1, "a": {"b": 2, "c": 3}}).encode(), "config.json")
    assert list(load_config(name, overrides={"a.b": 5}).items()) == [("z", 1), ("a", {"b": 5, "c": 3})]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("bad.jsonnet", "{\n a: 1\n b: 2 }", r"bad\.jsonnet:3"),
        ("bad.jsonnet", "{ a: error 'too deep' }", "too deep"),
        ("bad.jsonnet", "import 'gone.libsonnet'", "gone.libsonnet"),
        ("bad.jsonnet", "[1]", "a config is an object"),
        ("bad.jsonnet", "", r"^bad\.jsonnet:1:1: unexpected"),
        ("bad.yaml", "seed: 1", "Jsonnet or JSON"),
        ("bad.jsonnet", b"\xff\xfe{}", "UTF-8"),
        ("bad.json", '{\n"a": }', r"bad\.json:2: not valid JSON"),
    ],
)
def test_unreadable_configs(name, text, expected):
    with pytest.raises(ConfigError, match=expected):
        load_config(written(text, name))


def test_a_missing_config_suggests_a_shipped_one():
    with pytest.raises(ConfigError, match="Did you mean 'tiny'"):
        load_config("tinny")
    with pytest.raises(ConfigError, match="is a folder"):
        load_config("shipped")


def test_overrides_keep_siblings_and_leave_the_original_alone():
    config = {"model": {"regressor": "edges", "embedders": [{"a": 1, "b": 2}], "extra": None}}
    before = json.dumps(config)
    overrides = {
        "model.regressor.size": 3,
        "model.embedders.0.a": 5,
        "model.embedders.1": "pos",
        "model.extra.on": True,
        "trainer.optimizer.lr": 0.1,
    }
    assert apply_overrides(config, overrides) == {
        "model": {
            "regressor": {"type": "edges", "size": 3},
            "embedders": [{"a": 5, "b": 2}, "pos"],
            "extra": {"on": True},
        },
        "trainer": {"optimizer": {"lr": 0.1}},
    }
    assert json.dumps(config) == before


@pytest.mark.parametrize(
    ("key", "expected"),
    [("list.2", "list of 1"), ("list.first", "a position"), ("seed.x", "seed is 1"), ("a..b", "one dot")],
)
def test_overrides_that_lead_nowhere(key, expected):
    with pytest.raises(ConfigError, match=expected):
        apply_overrides({"list": [0], "seed": 1}, {key: 1})


@pytest.mark.parametrize(
    ("source", "name"),
    [("br", "br"), ("a/b.v2.jsonnet", "b.v2"), ("runs/first/config.json", "first"), (Path("x.json"), "x")],
)
def test_config_name(source, name):
    assert config_name(source) == name
