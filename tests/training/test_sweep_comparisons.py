"""The paired tests between a sweep's points, on scores that are made up."""

import copy
import math

import pytest
from rich.console import Console
from scipy import stats

from nerkit.reporting.sweep import figure_names, print_sweep, sweep_as_text
from nerkit.training.sweeps.comparing import against_best
from nerkit.training.sweeps.tabulating import report_unknown, tabulate


def runs(scores, data, split="test"):
    """A run for each score. Each letter of ``data`` stands for the documents that one was scored on."""
    return {
        str(number): {
            split: {"f1": score},
            "data": {"train": {"documents": 80}, split: {"sha256": letter, "documents": 20}},
        }
        for number, (score, letter) in enumerate(zip(scores, data, strict=True))
    }


def test_seeds_on_the_same_data_get_the_plain_paired_test():
    worse, better = [0.60, 0.64, 0.61], [0.63, 0.65, 0.66]
    points = {"a": runs(worse, "xxx", "validation"), "b": runs(better, "xxx", "validation")}
    expected = stats.ttest_rel(worse, better)
    low, high = expected.confidence_interval()
    compared, best = against_best(points, None)
    assert best == {}
    assert compared["validation"] == pytest.approx(
        {
            "best": 1,
            "by": "f1",
            "metric": "f1",
            "over": "seeds",
            "count": 3,
            "difference": -0.03,
            "low": low,
            "high": high,
            "p": expected.pvalue,
        }
    )


@pytest.mark.parametrize("seeds", [1, 4])
def test_folds_are_corrected_and_more_seeds_are_not_more_data(seeds):
    points = {
        "a": runs([0.7] * 3 * seeds, "xyz" * seeds),
        "b": runs([0.69, 0.67, 0.65] * seeds, "xyz" * seeds),
    }
    tested = against_best(points, 3)[1]["test"]
    # The differences have a deviation of 0.02, and 4.3027 is t for two degrees of freedom.
    margin = 4.3027 * 0.02 * math.sqrt(1 / 3 + 1 / 2)
    assert (tested["over"], tested["count"]) == ("folds", 3)
    assert (tested["low"], tested["high"]) == pytest.approx((-0.03 - margin, -0.03 + margin), abs=1e-5)
    assert tested["p"] == pytest.approx(0.2421, abs=1e-4)


def test_seeds_that_hold_out_other_documents_are_corrected_too():
    points = {"a": runs([0.7] * 3, "xyz", "validation"), "b": runs([0.69, 0.67, 0.65], "xyz", "validation")}
    tested = against_best(points, None)[1]["validation"]
    assert tested["over"] == "holdouts"
    assert tested["high"] == pytest.approx(-0.03 + 4.3027 * 0.02 * math.sqrt(1 / 3 + 20 / 80), abs=1e-5)


def test_test_data_does_not_choose_the_best():
    points = {"a": runs([0.7, 0.8], "xx", "validation"), "b": runs([0.6, 0.6], "xx", "validation")}
    for point, score in zip(points.values(), [0.5, 0.9], strict=True):
        for run in point.values():
            run["test"] = {"f1": score}
            run["data"]["test"] = {"sha256": "t"}
    tested = against_best(points, None)[1]["test"]
    assert (tested["best"], tested["difference"], tested["p"]) == (0, pytest.approx(0.4), None)


def test_a_point_does_not_win_by_failing_on_the_hard_fold():
    points = {"failed": runs([0.8, 0.7], "xy"), "whole": runs([0.9, 0.9, 0.1], "xyz"), "none": {}}
    failed, whole, none = against_best(points, 3)
    assert (failed["test"]["count"], failed["test"]["difference"]) == (2, pytest.approx(-0.15))
    assert whole == none == {}


def test_other_data_or_a_single_fold_is_not_compared(caplog):
    assert against_best({"a": runs([0.8, 0.7], "xx"), "b": runs([0.5, 0.6], "xx")}, 3) == [{}, {}]
    assert against_best({"a": runs([0.8, 0.7], "xy"), "b": runs([0.5, 0.6], "xz")}, 2) == [{}, {}]
    assert "b is not compared with the best point" in caplog.text


def test_the_tables_give_the_difference_with_its_interval():
    scores = {rate: {"mean": 0.5, "sd": 0.01} for rate in ("precision", "recall", "f1")}
    tested = {
        "best": 0,
        "by": "f1",
        "metric": "f1",
        "over": "folds",
        "count": 2,
        "difference": -0.03,
        "low": -0.1,
        "high": 0.04,
        "p": 0.25,
    }
    points = [
        {"settings": {"v": "a"}, "runs": ["0", "1"], "test": scores},
        {"settings": {"v": "=b"}, "runs": ["0", "1"], "test": scores, "against_best": {"test": tested}},
        {"settings": {"v": "c"}, "runs": []},
    ]
    assert sweep_as_text(points, "test", "markdown").splitlines()[2:] == [
        "| a | 2 | 50.0 ± 1.0 | 50.0 ± 1.0 | 50.0 ± 1.0 | best |  |  |  |",
        "| =b | 2 | 50.0 ± 1.0 | 50.0 ± 1.0 | 50.0 ± 1.0 | -3.0 | -10.0 to 4.0 | 0.250 | 2 folds |",
        "| c | 0 |  |  |  | not compared |  |  |  |",
    ]
    assert sweep_as_text(points, "test", "csv").splitlines() == [
        "v,runs,precision,precision sd,recall,recall sd,F1,F1 sd,"
        "best,F1 difference,low,high,p,paired over,count",
        "a,2,50.00,1.00,50.00,1.00,50.00,1.00,yes,,,,,,",
        "'=b,2,50.00,1.00,50.00,1.00,50.00,1.00,,-3.00,-10.00,4.00,0.25,folds,2",
        "c,0,,,,,,,,,,,,,",
    ]


def test_documents_that_are_never_held_out_do_not_narrow_the_interval():
    points = {"a": runs([0.7] * 3, "xyz", "validation"), "b": runs([0.69, 0.67, 0.65], "xyz", "validation")}
    for run in (run for point in points.values() for run in point.values()):
        run["data"]["validation"]["held_out_of"] = {"sources": [0], "documents": 60}
    tested = against_best(points, None)[1]["validation"]
    assert tested["high"] == pytest.approx(-0.03 + 4.3027 * 0.02 * math.sqrt(1 / 3 + 20 / 40), abs=1e-5)


def sliced(f1, long_f1, error):
    """Two runs of a point, of which the second is a little better."""
    return {
        f"seed-{seed}": {
            "validation": {
                "precision": f1,
                "recall": f1,
                "f1": f1 + seed / 100,
                "by_length": {
                    "1-6": {"f1": 0.9, "recall": 0.8, "gold": 9},
                    "7-12": {"f1": long_f1 * (1 + seed / 10), "recall": 0.1, "gold": 2},
                    "13+": {"f1": 0.0, "recall": 0.0, "gold": 0},
                },
                "by_label": {"f1": {"f1": 0.3, "gold": 1}, "[b]G#a.b": {"f1": 0.4, "gold": 1}},
                "calibration": {"ece": error * (1 + seed), "bins": [], "nan": math.nan},
            },
            "data": {"validation": {"sha256": "x"}},
        }
        for seed in (0, 1)
    }


POINTS = {"overall": sliced(0.7, 0.2, 0.01), "long": sliced(0.6, 0.6, 0.03)}


def table_of(*paths):
    rows = tabulate(POINTS, None, paths)
    return [
        {"settings": {"v": name}, "runs": ["0", "1"]} | row for name, row in zip(POINTS, rows, strict=True)
    ]


@pytest.mark.parametrize(
    ("path", "figures"),
    [
        ("by_length", ["by_length.1-6.f1", "by_length.7-12.f1"]),
        ("by_length.7-12", ["by_length.7-12.f1"]),
        ("by_length.7-12.recall", ["by_length.7-12.recall"]),
        ("by_label", ["by_label.f1.f1", "by_label.[b]G#a.b.f1"]),
        ("by_label.[b]G#a.b", ["by_label.[b]G#a.b.f1"]),
        ("calibration", ["calibration.ece"]),
        ("recall", []),
    ],
)
def test_a_path_names_a_figure_a_slice_or_a_group(path, figures, caplog):
    report_unknown(POINTS, [path])
    assert not caplog.text
    assert list(table_of(path)[0]["validation"]) == ["precision", "recall", "f1", *figures]


def test_the_first_metric_is_compared_and_chooses_the_best():
    assert sweep_as_text(table_of("by_length.7-12", "calibration"), "validation", "markdown").splitlines()[
        ::2
    ] == [
        "| v | runs | precision | recall | F1 | by\\_length.7-12.f1 | calibration.ece "
        "| by\\_length.7-12.f1 difference | 95% interval | p | paired over |",
        "| overall | 2 | 70.0 ± 0.0 | 70.0 ± 0.0 | 70.5 ± 0.7 | 21.0 ± 1.4 | 0.015 ± 0.007071 "
        "| -42.0 | -67.4 to -16.6 | 0.030 | 2 seeds |",
    ]


@pytest.mark.parametrize(
    ("path", "compared", "difference"),
    [("calibration.ece", "calibration.ece", 0.03), ("calibration", "f1", -0.1)],
)
def test_f1_chooses_the_best_where_the_metric_cannot(path, compared, difference):
    tested = table_of(path)[1]["against_best"]["validation"]
    assert (tested["best"], tested["by"], tested["metric"]) == (0, "f1", compared)
    assert tested["difference"] == pytest.approx(difference)


def test_every_figure_fits_a_terminal_beside_the_settings_and_a_label_stays_text():
    points = table_of("by_length.7-12", "by_label", "by_length", "calibration")
    for point in points:
        point["settings"] = {"trainer.optimizer.lr": point["settings"]["v"]}
    console = Console(width=80, record=True)
    print_sweep(points, "validation", console)
    shown = console.export_text()
    assert "…" not in shown and "[b]G#a." in shown and "0.045 ± 0.02121" in shown
    assert shown.count("trainer.optimizer.lr") == shown.count(" overall ") >= 4
    assert "by_length.7-12.f1 against the point with the best by_length.7-12.f1" in shown


def test_a_figure_that_few_runs_have_says_so_and_is_not_compared(caplog):
    points = copy.deepcopy(POINTS)
    for own in points.values():
        own["seed-0"]["validation"]["by_length"]["7-12"]["gold"] = 0
        own["seed-0"]["validation"]["by_length"]["13+"]["gold"] = 1
    table = [{"settings": {}, "runs": ["0", "1"]} | row for row in tabulate(points, None, ["by_length.7-12"])]
    assert "| 22.0 (1 of 2) | best |" in sweep_as_text(table, "validation", "markdown")
    assert ",22.00,,1,yes," in sweep_as_text(table, "validation", "csv")
    assert table[1]["against_best"]["validation"]["metric"] == "f1" and "too few runs" in caplog.text
    lengths = figure_names(tabulate(points, None, ["by_length"]), "validation")[3:]
    assert lengths == ["by_length.1-6.f1", "by_length.7-12.f1", "by_length.13+.f1"]


@pytest.mark.parametrize(
    ("path", "hint"),
    [
        ("by_lenght", "mean 'by_length'"),
        ("by_exact", "by_exact_length"),
        ("by_length.13+", "Choices: by_length.1-6, by_length.7-12."),
    ],
)
def test_a_path_with_no_figure_is_reported_with_the_choices(path, hint, caplog):
    report_unknown(POINTS, [path])
    assert hint in caplog.text
