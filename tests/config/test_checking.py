from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import pytest

from nerkit.config import Component, Configurable, Lazy, Positive, Rate
from nerkit.config.assignments import apply_overrides, parse_assignments
from nerkit.config.building import build
from nerkit.config.checking import check, components_in
from nerkit.config.describing import Key, describe, sections_of
from nerkit.errors import ConfigError


class Layer(Component):
    kind = "layer"
    provided = ("input_dim",)


@Layer.register("dense")
class Dense(Layer):
    """A dense layer,
    described over two lines.

    More about it.

    Args:
        width: How wide
            it is.
    """

    def __init__(self, input_dim: int, width: Positive = 4, pooling: Literal["mean", "first"] = "mean"):
        if width == 13:
            raise ConfigError("13 is unlucky.")
        self.input_dim, self.width = input_dim, width


@Layer.register("wide")
class Wide(Dense):
    pass


@Layer.register("none")
class Identity(Layer):
    pass


@Layer.register("wrapped")
class Wrapped(Layer):
    def __init__(self, inner: Lazy[Layer] = Lazy("dense", width=7), input_dim: int = 3):
        self.inner = inner.build(input_dim=input_dim)


class Network(Configurable):
    def __init__(
        self,
        head: Lazy[Layer] = Lazy("dense", width=8, pooling="first"),
        body: Lazy[Layer] = Lazy("wrapped", inner=Lazy("dense", width=5)),
        extras: Sequence[Layer] = (),
        tail: Layer | None = None,
        dropout: Rate = 0.1,
        sizes: Sequence[Positive] = (1, 2),
        limit: Positive | Literal["longest"] = "longest",
        low: int = 0,
        high: int = 9,
    ):
        self.head, self.extras, self.tail = head.build(input_dim=2), extras, tail
        self.dropout, self.sizes = dropout, sizes

    @classmethod
    def check_config(cls, config):
        if config["low"] > config["high"]:
            yield "low is above high."


class Study(Configurable):
    def __init__(self, model: Network, train: str = "a", folder: Path | None = None, epochs: Positive = 1):
        self.model, self.folder = model, folder


class Named(Configurable):
    def __init__(self, name: str):
        self.name = name


def mistakes(config, base=Study):
    with pytest.raises(ConfigError) as caught:
        check(base, config)
    return [line.strip() for line in str(caught.value).splitlines()[1:]]


def test_defaults_are_filled_in_and_checking_again_changes_nothing():
    filled = check(Study, {"model": {"extras": ["none"]}})
    assert filled["model"]["head"] == {"type": "dense", "width": 8, "pooling": "first"}
    assert filled["model"]["extras"] == [{"type": "none"}]
    assert filled["model"]["sizes"] == [1, 2]
    assert check(Study, filled) == filled


def test_a_misspelt_override_gives_its_path_and_the_near_match():
    [mistake] = mistakes(apply_overrides({"model": {}}, parse_assignments(["model.dropuot=0.2"])))
    assert mistake.startswith("model.dropuot: unknown key. Did you mean 'dropout'?")


def test_a_plugin_that_was_not_included_gives_the_choices_and_the_flag():
    [mistake] = mistakes({"model": {"head": {"type": "mine"}}})
    assert mistake.startswith("model.head.type: there is no layer named 'mine'.")
    assert "dense, none, wide, wrapped" in mistake and "--include-package" in mistake


def test_all_mistakes_come_at_once():
    found = mistakes({"epochs": 0, "trian": "x", "model": {"dropout": 1, "extras": ["none", {}], "tail": 3}})
    paths = {mistake.split(":")[0] for mistake in found}
    assert paths == {"epochs", "trian", "model.dropout", "model.extras.1.type", "model.tail"}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ({"low": "1"}, 'model.low: "1" should be a valid integer.'),
        ({"low": True}, "model.low: true should be a valid integer."),
        ({"low": 1.5}, "model.low: 1.5 should be a valid integer."),
        ({"sizes": [1, 0]}, "model.sizes: in [1, 0], 0 should be greater than or equal to 1."),
        ({"head": {"pooling": "meen"}}, "should be 'mean' or 'first'. Did you mean 'mean'?"),
        ({"limit": "longst"}, "Did you mean 'longest'?"),
        ({"head": {"input_dim": 3}}, "model.head.input_dim: this is passed in at run time. Remove the key."),
        ({"extras": "none"}, 'model.extras: expected a list, not "none".'),
        ({"head": None}, "model.head: expected an object, not null."),
    ],
)
def test_wrong_values(model, expected):
    [mistake] = mistakes({"model": model})
    assert mistake.endswith(expected)


def test_a_required_key():
    assert mistakes({}, Named) == ["name: this key is required."]


def test_an_object_without_a_type_extends_the_default():
    model = check(Network, {"head": {"width": 2}, "body": {"inner": {"pooling": "first"}}})
    assert model["head"] == {"type": "dense", "width": 2, "pooling": "first"}
    assert model["body"]["inner"] == {"type": "dense", "width": 5, "pooling": "first"}


def test_naming_a_type_starts_afresh():
    assert check(Network, {"head": "dense"})["head"] == {"type": "dense", "width": 4, "pooling": "mean"}


def test_cross_argument_complaints_join_the_other_mistakes():
    found = mistakes({"model": {"low": 10}, "epochs": 0})
    assert found[0] == "model: low is above high." and found[1].startswith("epochs:")


def test_check_config_never_sees_a_wrong_value():
    assert len(mistakes({"model": {"low": "x"}})) == 1


def test_a_number_from_the_command_line_is_text_where_text_is_wanted():
    overrides = parse_assignments(["train=2024.10", "folder=2024", "epochs=2024"])
    filled = check(Study, apply_overrides({"model": {}}, overrides))
    assert (filled["train"], filled["folder"], filled["epochs"]) == ("2024.10", "2024", 2024)
    assert mistakes({"model": {}, "train": 2024}) == ["train: 2024 should be a valid string."]


def test_building_passes_run_time_values_and_converts_types():
    study = build(Study, {"folder": Path("x"), "model": {"dropout": 0, "extras": ["none", "wrapped"]}})
    assert study.folder == Path("x") and type(study.model.dropout) is float
    assert (study.model.head.input_dim, study.model.head.width) == (2, 8)
    assert type(study.model.extras[0]) is Identity and study.model.extras[1].inner.input_dim == 3


def test_an_error_while_building_names_its_key_once():
    with pytest.raises(ConfigError, match=r"^model\.head: 13 is unlucky\.$"):
        build(Study, {"model": {"head": {"width": 13}}})


def test_a_child_that_needs_a_run_time_value_must_be_lazy():
    with pytest.raises(ConfigError, match=r"tail: needs 'input_dim' from its parent.*Lazy\[Layer\]"):
        build(Network, {"tail": "dense"})


def test_a_lazy_default_cannot_be_built_outside_a_config():
    with pytest.raises(ConfigError, match="Build its parent from a config"):
        Network()


def test_an_argument_that_no_config_can_hold():
    class Opaque:
        pass

    class Holder(Configurable):
        def __init__(self, thing: Opaque):
            pass

    assert "a config cannot hold" in mistakes({"thing": 1}, Holder)[0]


def test_components_in_lists_every_class():
    found = [cls for cls, _ in components_in(Network, check(Network, {"extras": ["none"]}))]
    assert found == [Network, Dense, Wrapped, Dense, Identity]


def test_descriptions_come_from_signatures_and_docstrings():
    dense = describe(Dense)
    assert (dense.summary, dense.details) == ("A dense layer, described over two lines.", "More about it.")
    assert dense.keys == [
        Key("width", "integer (>= 1)", "4", "How wide it is."),
        Key("pooling", '"mean" or "first"', '"mean"', ""),
    ]
    assert describe(Wide).keys == dense.keys
    types = {key.name: key.type for cls in (Network, Study) for key in describe(cls).keys}
    assert (types["extras"], types["tail"], types["folder"]) == (
        "list of layer",
        "layer or null",
        "path or null",
    )
    assert list(sections_of(Study)) == [("model", Network)]
