"""The plot of F1 against speed."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from speed.throughput import BARE, SPACY_CNN

_RESULTS_PAGE = Path(__file__).parents[2] / "docs" / "results.md"


def recorded_f1(name: str) -> float:
    """A peer's F1 on test, from 0 to 1, as the results page has it. The peer that is timed is untrained."""
    lines = [line for line in _RESULTS_PAGE.read_text(encoding="utf-8").splitlines() if line.startswith("|")]
    header, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return next(float(row[header.index("F1 test")]) for row in rows if row[0] == name) / 100


def plot_f1_against_speed(
    results: Mapping[str, Mapping[str, Any]],
    peers: Mapping[str, float],
    short_runs: Collection[str],
    path: Path,
) -> None:
    """A line joins each model to its export in int8. ``peers`` has the F1 of those that are untrained."""
    from matplotlib.figure import Figure

    def point(name: str) -> tuple[float, float]:
        f1 = peers[name] if name in peers else results[name]["f1"]
        return results[BARE]["seconds"] / results[name]["seconds"], 100 * f1

    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots()
    for export in (name for name in results if name.endswith("int8") and "f1" in results[name]):
        model = export.rpartition(", ")[0]
        label = f"{model} (short run)" if model in short_runs else model
        (line,) = axes.plot(
            *zip(point(model), point(export), strict=True), marker="o", markerfacecolor="white"
        )
        axes.plot(*point(export), "o", color=line.get_color(), label=label)
    for peer in (*peers, SPACY_CNN):
        axes.plot(*point(peer), "s", color="black")
        axes.annotate(peer, point(peer), xytext=(0, 7), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="speed, as a multiple of the bare encoder's", ylabel="F1 on GENIA test")
    axes.margins(0.08)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3, which="both")
    axes.legend(title="hollow: torch; filled: int8", loc="center left")
    figure.savefig(path, dpi=100)
