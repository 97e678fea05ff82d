"""A grid of runs, one after another."""

import logging
import statistics
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from nerkit.advice import in_shell
from nerkit.atomic import WriteError, write_json
from nerkit.config.assignments import map_values
from nerkit.data.readers.opening import read_documents
from nerkit.errors import NerkitError
from nerkit.runs.given import GivenDocuments, is_placeholder
from nerkit.training.run import train
from nerkit.training.sweeps.comparing import against_best
from nerkit.training.sweeps.folds import fold_overrides
from nerkit.training.sweeps.grid import Cell

logger = logging.getLogger(__name__)


def run_sweep(
    cells: Sequence[Cell],
    seeds: Sequence[int],
    folder: Path,
    device: str | None,
    given: GivenDocuments | None = None,
) -> list[dict[str, Any]]:
    """A row for each cell. Finished runs are read, broken ones recovered, and a failure stops no other.

    ``given`` holds the documents that the cells have placeholders for.
    """
    table_file = folder / "sweep.json"
    if table_file.exists() and not any(folder.glob("*/settings.json")):
        raise NerkitError(f"{table_file} exists, and {folder} is not a sweep. Choose another folder with -s.")
    rows: list[dict[str, Any]] = [{"settings": cell.varied, "runs": [], "failed": {}} for cell in cells]
    scores: dict[str, dict[str, dict[str, Any]]] = {cell.name: {} for cell in cells}
    folds = cells[0].folds
    fold_numbers: Sequence[int | None] = range(folds) if folds else [None]
    # A seed and a fold at a time, so that a sweep cut short has a figure for every cell.
    queue = list(product(dict.fromkeys(seeds) or [None], fold_numbers, zip(cells, rows, strict=True)))
    for number, (seed, fold, (cell, row)) in enumerate(queue, 1):
        place = folder / cell.name / _run_name(seed, fold)
        logger.warning("Run %d of %d: %s", number, len(queue), place)
        overrides = cell.overrides | fold_overrides(folds, fold) | ({} if seed is None else {"seed": seed})
        try:
            write_json(place.parent / "settings.json", cell.settings)
            config, overrides = map_values([cell.loaded, overrides], partial(_with_documents, given=given))
            metrics = in_shell(train)(config, place, overrides=overrides, device=device, recover=True)
            scores[cell.name][place.name] = metrics
            row["runs"].append(str(place))
        except WriteError as error:
            # The other runs would fail in the same way.
            raise WriteError(error.path, error.errno, "run the same command again to go on") from error
        except (KeyboardInterrupt, SystemExit):
            logger.warning("A sweep needs no --recover. Run the same command again to go on.")
            raise
        except NerkitError as error:
            logger.error("That run failed: %s", error)
            row["failed"][str(place)] = str(error)
    for row, results, comparison in zip(rows, scores.values(), against_best(scores, folds), strict=True):
        for split in ("validation", "test"):
            if found := [metrics[split] for metrics in results.values() if split in metrics]:
                row[split] = {
                    key: _spread([run[key] for run in found]) for key in ("precision", "recall", "f1")
                }
        if folds:
            row["folds"] = folds
        if comparison:
            row["against_best"] = comparison
    # If every run was refused, an earlier table is still the one that describes the folder.
    if any(row["runs"] for row in rows) or not table_file.exists():
        write_json(table_file, rows)
    return rows


def _with_documents(value: Any, given: GivenDocuments | None) -> Any:
    """The documents in place of their placeholder, so that each run keeps a copy of its own."""
    if given and isinstance(value, str) and is_placeholder(value):
        return list(read_documents(str(given.file_of(value)), "jsonl"))
    return value


def _run_name(seed: int | None, fold: int | None) -> str:
    parts = [f"{name}-{number}" for name, number in (("seed", seed), ("fold", fold)) if number is not None]
    return "-".join(parts) or "run"


def _spread(values: list[float]) -> dict[str, float | None]:
    return {"mean": statistics.fmean(values), "sd": statistics.stdev(values) if len(values) > 1 else None}
