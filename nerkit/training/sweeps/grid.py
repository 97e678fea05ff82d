"""The points of a sweep: configs, their named variants, variables and overrides."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from nerkit.config.assignments import apply_overrides, map_values
from nerkit.config.loading import load_config
from nerkit.errors import ConfigError, suggest
from nerkit.training.experiment import check_experiment
from nerkit.training.sweeps.folds import check_same_folds, fold_overrides, refuse_fold_keys

logger = logging.getLogger(__name__)

Axes = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Cell:
    """One point of the grid. ``varied`` has those of its settings that differ between cells."""

    config: str
    variant: str | None
    variables: dict[str, Any]
    overrides: dict[str, Any]
    varied: dict[str, Any]
    loaded: dict[str, Any]
    folds: int | None = None

    @property
    def settings(self) -> dict[str, Any]:
        settings = {key: getattr(self, key) for key in ("config", "variant", "variables", "overrides")}
        # Without folds the key is left out, so that a sweep from an earlier release finds its folders.
        return settings | ({"folds": self.folds} if self.folds else {})


def as_text(settings: Any) -> str:
    """Text that is the same for equal settings, as they are given and as they are read back."""
    return json.dumps(settings, sort_keys=True)


def grid(
    configs: Sequence[str],
    variables: Axes,
    overrides: Axes,
    only: Sequence[str] = (),
    folds: int | None = None,
) -> list[Cell]:
    """Every combination, each checked now rather than hours into the sweep. ``only`` names variants."""
    if folds:
        refuse_fold_keys(overrides)
    cells: dict[str, Cell] = {}
    data_sections = {}
    for config, chosen, replaced in product(configs, _points(variables), _points(overrides)):
        for variant, source, loaded in variants_of(load_config(config, chosen), config):
            checked = check_experiment(apply_overrides(loaded, replaced | fold_overrides(folds, 0)), source)
            varied = {"config": config} if len(configs) > 1 else {}
            varied |= {} if variant is None else {"variant": variant}
            for axes, point in ((variables, chosen), (overrides, replaced)):
                varied |= {key: value for key, value in point.items() if len(axes[key]) > 1}
            cell = Cell(config, variant, chosen, replaced, varied, loaded, folds)
            cells[as_text(cell.settings)] = cell
            data_sections[as_text(cell.settings)] = checked["data"]
    names = list(dict.fromkeys(cell.variant for cell in cells.values() if cell.variant))
    for name in only:
        if name not in names:
            hint = suggest(name, names) if names else "These configs have none: leave out --variant."
            raise ConfigError(f"There is no variant named '{name}'. {hint}")
    wanted = [cell for cell in cells.values() if not only or cell.variant in only]
    if folds:
        check_same_folds(data_sections[as_text(cell.settings)] for cell in wanted)
        if any(apply_overrides(cell.loaded, cell.overrides)["data"].get("test") for cell in wanted):
            logger.warning("With --folds, the folds are scored, and the config's test data is not read.")
    return wanted


def variants_of(config: dict[str, Any], source: str) -> list[tuple[str | None, str, dict[str, Any]]]:
    """Each one's name, what to call it in a message, and its config. A plain config is one with no name."""
    if "variants" not in config:
        return [(None, source, config)]
    listed = config["variants"] if len(config) == 1 and isinstance(config["variants"], list) else []
    names = [each.pop("name", None) if isinstance(each, dict) else None for each in listed]
    if not names or not all(name and isinstance(name, str) for name in names) or len({*names}) < len(names):
        raise ConfigError(
            f"{source}: a sweep has the one key 'variants': a list of whole configs, each with a 'name' of "
            "its own. To see one: nerkit configs sweep_br_proposals"
        )
    return [(name, f"{source}, variant '{name}'", each) for name, each in zip(names, listed, strict=True)]


def _points(axes: Axes) -> Iterator[dict[str, Any]]:
    """Each combination of values. Paths become text, since a point's settings are stored as JSON."""
    for values in product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        yield map_values(point, lambda value: str(value) if isinstance(value, Path) else value)
