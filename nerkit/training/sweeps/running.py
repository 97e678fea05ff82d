"""A grid of runs, one after another."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from nerkit.advice import in_shell
from nerkit.atomic import WriteError, write_json
from nerkit.config.assignments import map_values
from nerkit.data.readers.opening import read_documents
from nerkit.errors import NerkitError
from nerkit.metrics.base import Metric
from nerkit.runs.finding import POINT_MARKER
from nerkit.runs.folder import RunFolder
from nerkit.runs.given import GivenDocuments, is_placeholder
from nerkit.training.run import train
from nerkit.training.sweeps.folds import fold_overrides
from nerkit.training.sweeps.grid import Cell
from nerkit.training.sweeps.naming import folder_of
from nerkit.training.sweeps.tabulating import SPLITS, report_unknown, tabulate

logger = logging.getLogger(__name__)


def run_sweep(
    cells: Sequence[Cell],
    seeds: Sequence[int],
    folder: Path,
    device: str | None,
    evaluate: Callable[..., dict[str, Any]],
    paths: Sequence[str] = (),
    given: GivenDocuments | None = None,
) -> list[dict[str, Any]]:
    """A row for each cell. Finished runs are read, broken ones recovered, and a failure stops no other.

    Args:
        cells: The points.
        seeds: Each point is trained with each.
        folder: Holds the runs.
        device: Where to train.
        evaluate: `nerkit.evaluate`, for a metric that a run's config does not list.
        paths: The figures to add to the table, each a dotted path into the scores.
        given: Holds the documents that the cells have placeholders for.
    """
    table_file = folder / "sweep.json"
    if table_file.exists() and not any(folder.glob(f"*/{POINT_MARKER}")):
        raise NerkitError(f"{table_file} exists, and {folder} is not a sweep. Choose another folder with -s.")
    rows: list[dict[str, Any]] = [{"settings": cell.varied, "runs": [], "failed": {}} for cell in cells]
    points = [folder_of(cell, cells, folder) for cell in cells]
    scores: dict[str, dict[str, dict[str, Any]]] = {point.name: {} for point in points}
    folds = cells[0].folds
    fold_numbers: Sequence[int | None] = range(folds) if folds else [None]
    # A seed and a fold at a time, so that a sweep cut short has a figure for every cell.
    queue = list(product(dict.fromkeys(seeds) or [None], fold_numbers, zip(cells, points, rows, strict=True)))
    for number, (seed, fold, (cell, point, row)) in enumerate(queue, 1):
        place = point / _run_name(seed, fold)
        logger.warning("Run %d of %d: %s", number, len(queue), place)
        overrides = cell.overrides | fold_overrides(folds, fold) | ({} if seed is None else {"seed": seed})
        try:
            config, overrides = map_values([cell.loaded, overrides], partial(_with_documents, given=given))
            metrics = in_shell(train)(config, place, overrides=overrides, device=device, recover=True)
            scores[point.name][place.name] = _with_unlisted_metrics(place, metrics, paths, evaluate, device)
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
    rows = [row | figures for row, figures in zip(rows, tabulate(scores, folds, paths), strict=True)]
    # If every run was refused, an earlier table is still the one that describes the folder.
    if any(row["runs"] for row in rows) or not table_file.exists():
        write_json(table_file, rows)
    report_unknown(scores, paths)
    return rows


def _with_unlisted_metrics(
    run: Path,
    metrics: dict[str, Any],
    paths: Sequence[str],
    evaluate: Callable[..., dict[str, Any]],
    device: str | None,
) -> dict[str, Any]:
    """Score the run's model with the metrics that its config lacks, so that none needs a new training."""
    listed = {metric["type"] for metric in RunFolder(run).read_config()["metrics"]}
    wanted = {path.partition(".")[0] for path in paths} & {*Metric.list_available()}
    unlisted = sorted(wanted - listed - metrics["validation"].keys())
    if not unlisted:
        return metrics
    try:
        return metrics | {
            split: evaluate(run, split=split, metrics=unlisted, device=device) | metrics[split]
            for split in SPLITS
            if split in metrics
        }
    except NerkitError as error:
        # The run itself has not failed, so its own scores still count.
        logger.error("%s could not be scored with %s: %s", run, " and ".join(unlisted), error)
        return metrics


def _with_documents(value: Any, given: GivenDocuments | None) -> Any:
    """The documents in place of their placeholder, so that each run keeps a copy of its own."""
    if given and isinstance(value, str) and is_placeholder(value):
        return list(read_documents(str(given.file_of(value)), "jsonl"))
    return value


def _run_name(seed: int | None, fold: int | None) -> str:
    parts = [f"{name}-{number}" for name, number in (("seed", seed), ("fold", fold)) if number is not None]
    return "-".join(parts) or "run"
