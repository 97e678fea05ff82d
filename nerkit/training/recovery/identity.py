"""Whether the run that is asked for is the one that a folder holds.

A run's *identity* is a JSON object with its filled-in ``config``, the hashes of its ``data``, ``plugins``
and local ``files``, its number of ``processes``, its ``precision`` and its ``data_rules``. Every checkpoint
holds it.
"""

import json
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from accelerate import Accelerator

from nerkit.config.plugin_code import plugin_fingerprints
from nerkit.errors import NerkitError
from nerkit.models.local_paths import local_sources
from nerkit.runs.fingerprints import file_fingerprints, fingerprints_in
from nerkit.runs.folder import RunFolder
from nerkit.runs.splits import DATA_RULES
from nerkit.training.experiment import Experiment, check_experiment, stage_files
from nerkit.training.loop.checkpoints import read_record

logger = logging.getLogger(__name__)

# These keys do not change what a run learns, so they may differ when it is recovered.
_FREE_KEYS = ("trainer.workers", "card.")


def identity_of(
    config: dict[str, Any], hashes: Mapping[str, Any], start_from: Path | None, accelerator: Accelerator
) -> dict[str, Any]:
    """The identity of a run. ``hashes`` has what `DataSettings.describe` says of each split."""
    pipeline = {"model": config["model"], "preprocessor": config["data"]["preprocessor"]}
    model_files = [str(start_from)] if start_from else local_sources(pipeline)
    return {
        "config": config,
        "data": fingerprints_in(hashes),
        "plugins": plugin_fingerprints(Experiment, config),
        "files": file_fingerprints([*model_files, *stage_files(config)]),
        "processes": accelerator.num_processes,
        "precision": "fp32" if accelerator.mixed_precision == "no" else accelerator.mixed_precision,
    }


def refuse_changes(folder: RunFolder, now: dict[str, Any]) -> None:
    """Raise an error that names each difference between the folder's run and the identity ``now``."""
    recorded = _recorded_identity(folder)
    if recorded is None:
        return
    # What the folder does not record counts as unchanged.
    before = now | recorded
    # Checked again, so that arguments that a later release has added take their defaults.
    config_before = check_experiment(before["config"], str(folder.config))
    changes = list(_config_changes(config_before, now["config"], ""))
    for name, digest in now["data"].items():
        if before["data"].get(name) != digest:
            what = f"the source data.{name}, or its teacher," if "." in name else f"the {name} data"
            changes.append(f"{what} has changed")
    # A plugin that is on one side only has taken the name of a built-in component, or given it back.
    plugins = {name for name, _ in before["plugins"].items() ^ now["plugins"].items()}
    changes += [f"the code of the {name} has changed" for name in sorted(plugins)]
    for name, digest in now["files"].items():
        if before["files"].get(name, digest) != digest:
            changes.append(f"{name} has changed")
    if before["processes"] != now["processes"]:
        changes.append(f"the number of processes was {before['processes']}, and is {now['processes']}")
    if changes:
        lines = "".join(f"\n  {change}" for change in changes)
        raise NerkitError(
            f"{folder.path} cannot be recovered:{lines}\nUndo that, or delete the folder to start again."
        )
    if before["precision"] != now["precision"]:
        logger.warning(
            "The run began in %s, and on this machine goes on in %s.", before["precision"], now["precision"]
        )


def earlier_choices(folder: RunFolder) -> dict[str, Any]:
    """By dotted key, what an earlier release chose for the folder's run, where this one would differ."""
    recorded = _recorded_identity(folder)
    if recorded is None or "keep_epoch" in recorded["config"]["trainer"]:
        return {}
    config = check_experiment(recorded["config"], str(folder.config))
    tuning_keys = ("tune", "keep_epoch", "calibrate", "discontinuous_threshold")
    choices = {f"trainer.{key}": config["trainer"][key] for key in tuning_keys}
    return choices | {"model.attributes": config["model"]["attributes"], "stages": config["stages"]}


def data_rules_of(folder: RunFolder) -> int:
    """The `DATA_RULES` under which the folder's run began, or today's if it will start afresh."""
    if folder.finished:
        return folder.read_metrics().get("data_rules", 1)
    if folder.checkpoint.exists():
        return read_record(folder.checkpoint)["run"].get("data_rules", 1)
    return DATA_RULES


def _recorded_identity(folder: RunFolder) -> dict[str, Any] | None:
    """As much of its run's identity as a folder records, or None if it holds nothing worth keeping."""
    if folder.finished and folder.config.exists():
        metrics = folder.read_metrics()
        # The first release's runs lack these.
        recorded: dict[str, Any] = {key: metrics[key] for key in ("plugins", "files") if key in metrics}
        return {"config": folder.read_config(), "data": fingerprints_in(metrics["data"]), **recorded}
    if folder.checkpoint.exists():
        return read_record(folder.checkpoint)["run"]
    if not folder.model.exists() and not folder.finished:
        return None
    if not folder.config.exists() or folder.metrics.exists():
        raise NerkitError(
            f"{folder.path} has a model but no checkpoint to go on from. Start again with --force."
        )
    # It was killed between its first model and its first checkpoint.
    return {"config": folder.read_config()}


def _config_changes(before: Any, now: Any, path: str) -> Iterator[str]:
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        before = dict(enumerate(before))
        now = dict(enumerate(now))
    if isinstance(before, dict) and isinstance(now, dict):
        for key in before | now:
            yield from _config_changes(before.get(key), now.get(key), f"{path}.{key}" if path else key)
    elif before != now and not path.startswith(_FREE_KEYS):
        yield f"{path} was {json.dumps(before)}, and is {json.dumps(now)}"
