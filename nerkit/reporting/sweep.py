"""The rows of ``sweep.json`` as tables."""

import json
from collections.abc import Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nerkit.metrics.analysis.figures import is_rate
from nerkit.printable import printable
from nerkit.reporting.text_tables import text_table

Points = Sequence[dict[str, Any]]

_TITLES = {"f1": "F1"}
_FIGURES_A_TABLE = 3
_SMALLEST_P = 0.001


def print_sweep(points: Points, split: str, console: Console) -> None:
    """The figures a few at a time, and then any comparisons, since one table would not fit a terminal."""
    names = _setting_names(points)
    figures = _figure_names(points, split)
    for first in range(0, len(figures), _FIGURES_A_TABLE):
        shown = figures[first : first + _FIGURES_A_TABLE]
        rows = [[*_settings(point, names), *_scores(point, split, shown)] for point in points]
        title = "" if first else sweep_title(points, split)
        console.print(_terminal_table(title, names, _score_headings(shown), rows))
    if tested := _any_tested(points, split):
        best = points[tested["best"]]
        rows = [[*_settings(point, names), *_comparison(point, split, point is best)] for point in points]
        title = f"Against the best point by {_title(tested['by'])}"
        title += "" if "folds" in best else " on validation"
        title += f", scored on {split}" if split == "test" and "folds" not in best else ""
        console.print(_terminal_table(title, names, _comparison_headings(tested), rows))


def sweep_title(points: Points, split: str) -> str:
    scored = f"{points[0]['folds']} held-out folds" if "folds" in points[0] else split
    return f"Mean ± standard deviation on {scored}"


def sweep_as_text(points: Points, split: str, style: str) -> str:
    """One table of the scores and any comparisons. In CSV, each number has a cell of its own."""
    names = _setting_names(points)
    figures = _figure_names(points, split)
    tested = _any_tested(points, split)
    best = points[tested["best"]] if tested else None
    if style == "csv":
        headings = ["runs", *(name for title in map(_title, figures) for name in (title, f"{title} sd"))]
        headings += ["best", _difference_heading(tested), "low", "high", "p", "paired over", "count"]
        cells = [_numbers(point, split, figures, point is best) for point in points]
    else:
        headings = [*_score_headings(figures), *(_comparison_headings(tested) if tested else ())]
        cells = [
            [*_scores(point, split, figures), *(_comparison(point, split, point is best) if tested else ())]
            for point in points
        ]
    rows = [[*_settings(point, names), *own] for point, own in zip(points, cells, strict=True)]
    return text_table(style, [*names, *headings], rows, len(names))


def _terminal_table(title: str, names: list[str], headings: Sequence[str], rows: list[list[str]]) -> Table:
    table = Table(title=Text(printable(title)) if title else None, title_justify="left", box=box.SIMPLE_HEAD)
    for name in names:
        table.add_column(Text(printable(name)), overflow="fold")
    for heading in headings:
        # A path has a line for each step, so that its column stays narrow.
        table.add_column(Text(printable(heading).replace(".", ".\n")), justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def _figure_names(points: Points, split: str) -> list[str]:
    found = (name for point in points for name in point.get(split, {}))
    return list(dict.fromkeys(["precision", "recall", "f1", *found]))


def _title(figure: str) -> str:
    return _TITLES.get(figure, figure)


def _score_headings(figures: Sequence[str]) -> list[str]:
    return ["runs", *map(_title, figures)]


def _difference_heading(tested: dict[str, Any]) -> str:
    return f"{_title(tested.get('metric', 'f1'))} difference"


def _comparison_headings(tested: dict[str, Any]) -> list[str]:
    return [_difference_heading(tested), "95% interval", "p", "paired over"]


def _setting_names(points: Points) -> list[str]:
    return list(dict.fromkeys(name for point in points for name in point["settings"]))


def _settings(point: dict[str, Any], names: list[str]) -> list[str]:
    values = (point["settings"].get(name, "") for name in names)
    return [value if isinstance(value, str) else json.dumps(value) for value in values]


def _tested(point: dict[str, Any], split: str) -> dict[str, Any]:
    return point.get("against_best", {}).get(split, {})


def _any_tested(points: Points, split: str) -> dict[str, Any]:
    """One point's comparison, if any has one. All of them name the same best point and the same figures."""
    return next((tested for point in points if (tested := _tested(point, split))), {})


def _shown(value: float | None, figure: str, decimals: int = 1) -> str:
    """A rate is a percentage. The scale of any other figure is unknown, so that keeps its digits."""
    if value is None:
        return ""
    if is_rate(figure):
        return f"{100 * value:z.{decimals}f}"
    return f"{value:z.0f}" if abs(value) >= 1000 else f"{value:z.{decimals + 3}g}"


def _mean_and_deviation(point: dict[str, Any], split: str, figure: str, decimals: int = 1) -> list[str]:
    spread = point.get(split, {}).get(figure, {})
    return [_shown(spread.get(key), figure, decimals) for key in ("mean", "sd")]


def _scores(point: dict[str, Any], split: str, figures: Sequence[str]) -> list[str]:
    cells = (" ± ".join(filter(None, _mean_and_deviation(point, split, figure))) for figure in figures)
    return [str(len(point["runs"])), *cells]


def _comparison(point: dict[str, Any], split: str, is_best: bool) -> list[str]:
    tested = _tested(point, split)
    if not tested:
        return ["best" if is_best else "not compared", "", "", ""]
    difference, low, high = (_shown(tested[key], tested["metric"]) for key in ("difference", "low", "high"))
    paired_over = f"{tested['count']} {tested['over']}"
    if tested["p"] is None:
        return [difference, "no spread", "", paired_over]
    p = f"<{_SMALLEST_P}" if tested["p"] < _SMALLEST_P else f"{tested['p']:.3f}"
    return [difference, f"{low} to {high}", p, paired_over]


def _numbers(point: dict[str, Any], split: str, figures: Sequence[str], is_best: bool) -> list[str]:
    tested = _tested(point, split)
    return [
        str(len(point["runs"])),
        *(cell for figure in figures for cell in _mean_and_deviation(point, split, figure, 2)),
        "yes" if is_best else "",
        *(_shown(tested.get(key), tested.get("metric", ""), 2) for key in ("difference", "low", "high")),
        "" if tested.get("p") is None else f"{tested['p']:.4g}",
        tested.get("over", ""),
        str(tested.get("count", "")),
    ]
