"""The report's line charts, as coordinates for its SVG."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nerkit.data.document import Document
from nerkit.metrics.analysis.thresholds import counts_by_threshold
from nerkit.metrics.calibration import Calibration
from nerkit.metrics.scoring import score_documents
from nerkit.reporting.report.systems import Pairs, System

LEFT, RIGHT, TOP, BOTTOM = 60, 408, 10, 220


@dataclass(frozen=True)
class Point:
    """The ``title`` shows under the pointer. A point without one only shapes its line."""

    x: float
    y: float
    title: str
    ringed: bool = False


@dataclass
class Chart:
    """A line of points for each system. `across` and `up` turn their values into pixels.

    With ``whole_x`` the x axis has ticks at whole numbers only. With ``diagonal`` both axes run from 0 to 1.
    """

    title: str
    x_name: str
    y_name: str
    lines: list[list[Point]]
    whole_x: bool = False
    diagonal: bool = False

    def __post_init__(self) -> None:
        points = [point for line in self.lines for point in line]
        self.x_ticks = _ticks([0, 1] if self.diagonal else [point.x for point in points], self.whole_x)
        self.y_ticks = self.x_ticks if self.diagonal else _ticks([point.y for point in points], False)

    def across(self, x: float) -> float:
        low, high = self.x_ticks[0], self.x_ticks[-1]
        return round(LEFT + (RIGHT - LEFT) * (x - low) / (high - low), 1)

    def up(self, y: float) -> float:
        low, high = self.y_ticks[0], self.y_ticks[-1]
        return round(BOTTOM + (TOP - BOTTOM) * (y - low) / (high - low), 1)


def learning_curves(systems: Sequence[System]) -> list[Chart]:
    def line(system: System, *keys: str, scale: float = 1) -> list[Point]:
        points = []
        for epoch in system.history:
            x, y = _number(epoch, "epoch"), _number(epoch, *keys)
            if x is not None and y is not None:
                points.append(Point(x, y * scale, f"epoch {x:g}: {y * scale:.4g}"))
        return points

    curves = [
        ("Training loss", "loss", [line(system, "loss") for system in systems]),
        ("Validation F1", "F1", [line(system, "validation", "f1", scale=100) for system in systems]),
    ]
    return [Chart(title, "epoch", name, lines, whole_x=True) for title, name, lines in curves if any(lines)]


def threshold_charts(
    systems: Sequence[System], overall: Sequence[dict[str, Any]], is_one_label: bool = False
) -> list[Chart]:
    """Precision against recall, F1 by threshold, and calibration. There are none without scores."""
    curves = _curves(systems, overall, is_one_label)
    return curves + _calibration(overall) if curves else []


def threshold_charts_by_label(systems: Sequence[System], labels: Sequence[str]) -> list[list[Chart]]:
    """The `threshold_charts` of each label's entities alone."""
    predictions = [_by_label(system.pairs) for system in systems]
    candidates = [_by_label(system.candidates or []) for system in systems]
    charts = []
    for label in labels:
        narrowed = [
            System(system.name, own_predictions[label], own_candidates[label])
            for system, own_predictions, own_candidates in zip(systems, predictions, candidates, strict=True)
        ]
        overall = [score_documents(system.pairs, [Calibration()]) for system in narrowed]
        charts.append(threshold_charts(narrowed, overall, is_one_label=True))
    return charts


def _by_label(pairs: Pairs) -> defaultdict[str, Pairs]:
    """For each label, the pairs that have it on either side, with only those entities."""

    def only(label: str, document: Document) -> Document:
        return Document(
            document.text, [entity for entity in document.entities or () if entity.label == label]
        )

    by_label: defaultdict[str, Pairs] = defaultdict(list)
    for gold, predicted in pairs:
        for label in {entity.label for side in (gold, predicted) for entity in side.entities or ()}:
            by_label[label].append((only(label, gold), only(label, predicted)))
    return by_label


def _curves(systems: Sequence[System], overall: Sequence[dict[str, Any]], is_one_label: bool) -> list[Chart]:
    """Precision against recall, with a ring at the predictions as they were made, and F1 by threshold."""
    trade_offs, f1s = [], []
    for system, made in zip(systems, overall, strict=True):
        trade_off, f1 = [], []
        by_threshold = counts_by_threshold(system.candidates or system.pairs)
        for position, (cut, counts) in enumerate(by_threshold.items()):
            scores = counts.scores()
            # A title at every threshold of every label would be most of the file.
            is_titled = not is_one_label or position == 0 or round(100 * cut) % 5 == 0 or cut > 0.95
            title = f"threshold {cut:.2f}: {_rates(scores)}" if is_titled else ""
            trade_off.append(Point(100 * scores["recall"], 100 * scores["precision"], title))
            f1.append(Point(cut, 100 * scores["f1"], title))
        if trade_off:
            title = f"as predicted: {_rates(made)}"
            trade_off.append(Point(100 * made["recall"], 100 * made["precision"], title, ringed=True))
        trade_offs.append(trade_off)
        f1s.append(f1)
    if not any(f1s):
        return []
    return [
        Chart("Precision against recall", "recall", "precision", trade_offs),
        Chart("F1 by threshold", "threshold", "F1", f1s),
    ]


def _calibration(overall: Sequence[dict[str, Any]]) -> list[Chart]:
    """How often the predictions in each range of scores are right."""

    def point(row: dict[str, Any]) -> Point:
        count, score, precision = row["predicted"], row["mean_score"], row["precision"]
        title = f"{count:,} predictions, mean score {score:.2f}: {precision:.0%} are right"
        return Point(score, precision, title)

    lines = [list(map(point, scores.get("calibration", {}).get("bins", ()))) for scores in overall]
    return [Chart("Calibration", "score", "share that is right", lines, diagonal=True)] if any(lines) else []


def _rates(scores: dict[str, Any]) -> str:
    return ", ".join(f"{name} {100 * scores[name.lower()]:.1f}" for name in ("precision", "recall", "F1"))


def _number(value: Any, *keys: str) -> float | None:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, int | float) and math.isfinite(value) else None


def _ticks(values: Sequence[float], whole: bool) -> list[float]:
    """Round numbers, at least two, that enclose the values."""
    low, high = min(values), max(values)
    rough = max((high - low or abs(high) or 1) / 6, 1 if whole else 1e-9)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    if first == last:
        first, last = (first - 1, last) if first > 0 else (first, last + 1)
    return [step * i for i in range(first, last + 1)]
