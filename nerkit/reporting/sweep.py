"""The rows of ``sweep.json`` as tables."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nerkit.metrics.analysis.figures import OVERALL, in_order, is_rate
from nerkit.printable import printable
from nerkit.reporting.text_tables import text_table

Points = Sequence[dict[str, Any]]

# What rich puts around a column.
_PADDING = 3
_TEST_HEADINGS = ("95% interval", "p", "paired over")
_SMALLEST_P = 0.001


def print_sweep(points: Points, split: str, console: Console) -> None:
    """The figures a few at a time, and then any comparisons, since one table would not fit a terminal."""
    names = _setting_names(points)
    for number, shown in enumerate([OVERALL, *_further_tables(points, split, console.width)]):
        rows = [[*_settings(point, names), *_scores(point, split, shown)] for point in points]
        title = "" if number else sweep_title(points, split)
        console.print(_terminal_table(title, names, _score_headings(shown), rows))
    if tested := _any_tested(points, split):
        best = points[tested["best"]]
        rows = [[*_settings(point, names), *_comparison(point, split, point is best)] for point in points]
        headings = ["difference", *_TEST_HEADINGS]
        console.print(_terminal_table(comparison_title(points, split), names, headings, rows))


def comparison_title(points: Points, split: str) -> str:
    """What is compared, and how the best point was chosen. It is empty if nothing is compared."""
    tested = _any_tested(points, split)
    if not tested:
        return ""
    is_of_folds = "folds" in points[0]
    compared = _title(tested["metric"]) + (" on test" if split == "test" and not is_of_folds else "")
    chosen_by = _title(tested["by"]) + ("" if is_of_folds else " on validation")
    return printable(f"{compared} against the point with the best {chosen_by}")


def figure_names(points: Points, split: str) -> list[str]:
    return in_order([*OVERALL, *(name for point in points for name in point.get(split, {}))])


def sweep_title(points: Points, split: str) -> str:
    scored = f"{points[0]['folds']} held-out folds" if "folds" in points[0] else split
    return f"Mean ± standard deviation on {scored}"


def sweep_as_text(points: Points, split: str, style: str) -> str:
    """One table of the scores and any comparisons. In CSV, each number has a cell of its own."""
    names = _setting_names(points)
    figures = figure_names(points, split)
    tested = _any_tested(points, split)
    best = points[tested["best"]] if tested else None
    if style == "csv":
        # Only a figure that some run lacks needs a count of its own.
        counted = {
            figure for figure in figures if any(_short_count(point, split, figure) for point in points)
        }
        headings = ["runs"]
        for figure in figures:
            headings += [_title(figure), f"{_title(figure)} sd", *[f"{figure} runs"] * (figure in counted)]
        headings += ["best", _difference_heading(tested), "low", "high", "p", "paired over", "count"]
        cells = [_numbers(point, split, figures, counted, point is best) for point in points]
    else:
        headings = [
            *_score_headings(figures),
            *((_difference_heading(tested), *_TEST_HEADINGS) if tested else ()),
        ]
        cells = [
            [*_scores(point, split, figures), *(_comparison(point, split, point is best) if tested else ())]
            for point in points
        ]
    rows = [[*_settings(point, names), *own] for point, own in zip(points, cells, strict=True)]
    return text_table(style, [*names, *headings], rows, len(names))


def _terminal_table(title: str, names: list[str], headings: Sequence[str], rows: list[list[str]]) -> Table:
    table = Table(title=Text(title) if title else None, title_justify="left", box=box.SIMPLE_HEAD)
    for name in names:
        table.add_column(Text(printable(name)), overflow="fold")
    for heading in headings:
        table.add_column(Text("\n".join(_heading_lines(heading))), justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def _further_tables(points: Points, split: str, width: int) -> Iterator[list[str]]:
    """The figures beyond the overall ones, as many at a time as fit beside the settings."""

    def column_width(cells: Sequence[str]) -> int:
        return max(map(len, cells)) + _PADDING

    names = _setting_names(points)
    settings = sum(column_width([name, *(_settings(point, [name])[0] for point in points)]) for name in names)
    room = width - settings - column_width(["runs"]) - 1
    table: list[str] = []
    used = 0
    for figure in figure_names(points, split)[len(OVERALL) :]:
        cells = [_scores(point, split, [figure])[1] for point in points]
        needed = column_width([*_heading_lines(figure), *cells])
        if table and used + needed > room:
            yield table
            table, used = [], 0
        table.append(figure)
        used += needed
    if table:
        yield table


def _heading_lines(heading: str) -> list[str]:
    """A path has a line for each step, so that its column stays narrow."""
    return printable(heading).replace(".", ".\n").splitlines()


def _title(figure: str) -> str:
    return "F1" if figure == "f1" else figure


def _score_headings(figures: Sequence[str]) -> list[str]:
    return ["runs", *map(_title, figures)]


def _difference_heading(tested: dict[str, Any]) -> str:
    return f"{_title(tested.get('metric', 'f1'))} difference"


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


def _short_count(point: dict[str, Any], split: str, figure: str) -> int | None:
    """How many runs a figure rests on, if that is not all of them. A fold may have no gold in a slice."""
    count = point.get(split, {}).get(figure, {}).get("count")
    return None if count == len(point["runs"]) else count


def _scores(point: dict[str, Any], split: str, figures: Sequence[str]) -> list[str]:
    run_count = len(point["runs"])
    cells = [str(run_count)]
    for figure in figures:
        spread = " ± ".join(filter(None, _mean_and_deviation(point, split, figure)))
        count = _short_count(point, split, figure)
        cells.append(f"{spread} ({count} of {run_count})" if count else spread)
    return cells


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


def _numbers(
    point: dict[str, Any], split: str, figures: Sequence[str], counted: set[str], is_best: bool
) -> list[str]:
    cells = [str(len(point["runs"]))]
    for figure in figures:
        cells += _mean_and_deviation(point, split, figure, 2)
        if figure in counted:
            cells.append(str(point.get(split, {}).get(figure, {}).get("count", 0)))
    tested = _tested(point, split)
    return [
        *cells,
        "yes" if is_best else "",
        *(_shown(tested.get(key), tested.get("metric", ""), 2) for key in ("difference", "low", "high")),
        "" if tested.get("p") is None else f"{tested['p']:.4g}",
        tested.get("over", ""),
        str(tested.get("count", "")),
    ]
