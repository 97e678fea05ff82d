"""The names of the folders of a sweep's points."""

import json
from dataclasses import replace

import pytest

from nerkit.training.sweeps.grid import Cell
from nerkit.training.sweeps.naming import folder_of

FIXED = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "epochs": 3}


def cell(overrides, config="auto", variant=None):
    return Cell(config, variant, FIXED, overrides, varied={}, loaded={})


def names(sweep, *cells):
    return [folder_of(each, cells, sweep).name for each in cells]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([cell({"model.dropout": 0})], ["auto"]),
        ([cell({"model.dropout": 0}), cell({"model.dropout": 0.5})], ["dropout-0", "dropout-0.5"]),
        ([cell({}), cell({}, "mine/hybrid.jsonnet")], ["auto", "hybrid"]),
        ([cell({}, variant="../half data"), cell({}, variant="肺")], ["half_data", "auto"]),
        ([cell({"a.widths": [1, 2]}), cell({"a.widths": None})], ["widths-1_2", "widths-null"]),
        ([cell({"a.dim": n, "b.dim": n}) for n in (1, 2)], ["a.dim-1_b.dim-1", "a.dim-2_b.dim-2"]),
        ([cell({"train": "a b"}), cell({"train": "a/b"})], ["train-a_b", "train-a_b_2"]),
        ([cell({"train": "x" * 300 + end}) for end in "ab"], [f"train-{'x' * 39}{end}" for end in "ab"]),
    ],
)
def test_a_folder_is_named_by_what_varies(tmp_path, cells, expected):
    assert names(tmp_path, *cells) == expected
    assert names(tmp_path, *reversed(cells)) == expected[::-1]


def test_a_later_sweep_in_the_same_folder_is_named_by_how_it_differs(tmp_path):
    first, second = cell({"model.dropout": 0}), cell({"model.dropout": 0.5})
    assert names(tmp_path, first) + names(tmp_path, second) == ["auto", "dropout-0.5"]
    assert names(tmp_path, first, second) == ["auto", "dropout-0.5"]
    assert names(tmp_path, replace(second, folds=3)) == ["dropout-0.5_folds-3"]


def test_the_folders_of_the_first_release_are_found_among_other_programs_files(tmp_path):
    stored = {"config": "auto", "variant": None, "variables": FIXED, "overrides": {"model.dropout": 0}}
    contents = {"auto_dropout-0-1a2b3c4d": json.dumps(stored), ".editor": "// Not JSON", "other": "[]"}
    for name, text in contents.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "settings.json").write_text(text)
    assert names(tmp_path, cell({"model.dropout": 0})) == ["auto_dropout-0-1a2b3c4d"]
