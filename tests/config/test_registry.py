import importlib.metadata
import sys

import pytest

from nerkit.config import Component, plugins
from nerkit.config.checking import check
from nerkit.config.plugins import include_package
from nerkit.errors import ConfigError
from nerkit.metrics.base import Metric

PLUGIN = """
from nerkit.metrics.base import Metric

@Metric.register({name!r})
class Mine(Metric):
    pass
"""


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    Metric.list_available()
    monkeypatch.setitem(Metric._registry, Metric, dict(Metric._registry[Metric]))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    yield
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__") if module else "").startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def shape():
    class Shape(Component):
        kind = "shape"

    return Shape


def test_a_dotted_name_is_never_imported(tmp_path):
    (tmp_path / "sneaky.py").write_text(PLUGIN.format(name="sneaky"))
    sys.path.append(str(tmp_path))
    with pytest.raises(ConfigError, match="no metric named"):
        Metric.by_name("sneaky.Mine")
    assert "sneaky" not in sys.modules


@pytest.mark.filterwarnings("ignore:Overriding")
def test_a_name_is_taken_once_unless_overridden(shape):
    shape.register("a")(type("First", (shape,), {}))
    second = type("Second", (shape,), {})
    with pytest.raises(ConfigError, match=r"taken by .*First"):
        shape.register("a")(second)
    shape.register("a", override=True)(second)
    assert shape.by_name("a") is second


def test_a_notebook_cell_can_be_run_again(shape):
    for _ in range(2):
        latest = shape.register("a")(type("Same", (shape,), {}))
    assert shape.by_name("a") is latest


def test_only_subclasses_register(shape):
    with pytest.raises(ConfigError, match="must subclass Shape"):
        shape.register("a")(dict)


@pytest.mark.parametrize("given", ["my_metrics", "my_metrics.py"])
def test_including_a_module_or_a_file_twice(tmp_path, given):
    (tmp_path / "my_metrics.py").write_text(PLUGIN.format(name="mine"))
    include_package(given)
    first = Metric.by_name("mine")
    include_package(given)
    assert Metric.by_name("mine") is first


def test_a_file_does_not_replace_a_module_of_its_name(tmp_path):
    (tmp_path / "json.py").write_text(PLUGIN.format(name="mine"))
    include_package("json.py")
    assert "mine" in Metric.list_available() and hasattr(sys.modules["json"], "dumps")


def test_a_clash_with_a_built_in_is_blamed_on_the_plugin(tmp_path):
    (tmp_path / "clash.py").write_text(PLUGIN.format(name="exact_match"))
    with pytest.raises(ConfigError, match="Register Mine under another name"):
        include_package("clash.py")


@pytest.mark.parametrize(
    ("given", "cause"),
    [("gone.py", "FileNotFoundError"), ("gone", "ModuleNotFoundError"), ("broken.py", "ZeroDivisionError")],
)
def test_a_package_that_does_not_import(tmp_path, given, cause):
    (tmp_path / "broken.py").write_text("1 / 0")
    with pytest.raises(ConfigError, match=f"--include-package {given}: {cause}"):
        include_package(given)


def test_entry_points_load_and_a_broken_one_only_warns(tmp_path, monkeypatch, caplog):
    (tmp_path / "installed.py").write_text(PLUGIN.format(name="installed"))
    sys.path.append(str(tmp_path))
    entries = [
        importlib.metadata.EntryPoint(name, name, "nerkit.plugins") for name in ("absent", "installed")
    ]
    monkeypatch.setattr(importlib.metadata, "entry_points", lambda group: entries)
    plugins.load_entry_points.__wrapped__()
    assert Metric.is_registered("installed") and "The plugin 'absent'" in caplog.text


def test_a_missing_method_is_found_when_the_config_is_checked(tmp_path):
    (tmp_path / "half.py").write_text(PLUGIN.format(name="half"))
    include_package("half.py")
    with pytest.raises(ConfigError, match="Mine does not implement compute and update"):
        check(Metric, "half")
