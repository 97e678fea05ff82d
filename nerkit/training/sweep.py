"""A grid of runs, one after another."""

import hashlib
import json
import logging
import re
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from nerkit.config.loading import config_name, load_config
from nerkit.errors import NerkitError
from nerkit.training.experiment import check_experiment
from nerkit.training.run import train

logger = logging.getLogger(__name__)

Axes = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Cell:
    """One point of the grid. ``varied`` has those of its settings that differ between cells."""

    config: str
    variables: dict[str, Any]
    overrides: dict[str, Any]
    varied: dict[str, Any]

    @property
    def name(self) -> str:
        """Made from all settings, so that it stays the same when the grid grows."""
        settings = json.dumps([self.config, self.variables, self.overrides], sort_keys=True)
        shown = (
            f"{key.rpartition('.')[2]}-{value}"
            for key, value in sorted((self.variables | self.overrides).items())
        )
        words = re.sub(r"[^\w.-]+", "_", "_".join([config_name(self.config), *shown]), flags=re.ASCII)
        return f"{words[:60]}-{hashlib.sha256(settings.encode()).hexdigest()[:8]}"


def grid(configs: Sequence[str], variables: Axes, overrides: Axes) -> list[Cell]:
    """Every combination, each checked now rather than hours into the sweep."""
    cells: dict[str, Cell] = {}
    for config, chosen, replaced in product(configs, _points(variables), _points(overrides)):
        check_experiment(load_config(config, chosen, replaced), config)
        varied = {"config": config} if len(configs) > 1 else {}
        for axes, point in ((variables, chosen), (overrides, replaced)):
            varied |= {key: value for key, value in point.items() if len(axes[key]) > 1}
        cell = Cell(config, chosen, replaced, varied)
        cells[cell.name] = cell
    return list(cells.values())


def run_sweep(
    cells: Sequence[Cell], seeds: Sequence[int], folder: Path, device: str | None
) -> list[dict[str, Any]]:
    """A row for each cell. Finished runs are read, broken ones recovered, and a failure stops no other."""
    rows: list[dict[str, Any]] = [{"settings": cell.varied, "runs": [], "failed": {}} for cell in cells]
    scores: list[list[dict[str, Any]]] = [[] for _ in cells]
    # A seed at a time, so that a sweep cut short has a figure for every cell.
    queue = list(product(dict.fromkeys(seeds) or [None], zip(cells, rows, scores, strict=True)))
    for number, (seed, (cell, row, results)) in enumerate(queue, 1):
        place = folder / cell.name / ("run" if seed is None else f"seed-{seed}")
        logger.warning("Run %d of %d: %s", number, len(queue), place)
        overrides = cell.overrides | ({} if seed is None else {"seed": seed})
        try:
            results.append(
                train(
                    cell.config,
                    place,
                    variables=cell.variables,
                    overrides=overrides,
                    device=device,
                    recover=True,
                )
            )
            row["runs"].append(str(place))
        except NerkitError as error:
            logger.error("That run failed: %s", error)
            row["failed"][str(place)] = str(error)
    for row, results in zip(rows, scores, strict=True):
        for split in ("validation", "test"):
            if found := [metrics[split] for metrics in results if split in metrics]:
                row[split] = {
                    key: _spread([run[key] for run in found]) for key in ("precision", "recall", "f1")
                }
    return rows


def _points(axes: Axes) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


def _spread(values: list[float]) -> dict[str, float | None]:
    return {"mean": statistics.fmean(values), "sd": statistics.stdev(values) if len(values) > 1 else None}
