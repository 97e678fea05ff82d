"""Whether the run that is asked for is the one that a folder holds.

A run's *identity* is a JSON object with its filled-in ``config``, the hashes of its ``data``, ``plugins``
and local ``files``, its number of ``processes`` and its ``precision``. Every checkpoint holds it.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from nerkit.errors import NerkitError
from nerkit.runs.fingerprints import fingerprints_in
from nerkit.runs.folder import RunFolder

# These keys do not change what a run learns, so they may differ when it is recovered.
_FREE_KEYS = ("trainer.workers", "card.")
CODE_AND_FILES = ("plugins", "files")
"""The parts of the identity that ``metrics.json`` holds as they are. The first release's runs lack them."""


def earlier_identity(
    folder: RunFolder, read_checkpoint: Callable[[Path], dict[str, Any]]
) -> dict[str, Any] | None:
    """As much of its run's identity as a folder records, or None if it holds nothing worth keeping.

    Args:
        folder: The run's folder.
        read_checkpoint: Reads a checkpoint's record, which has the identity under ``run``.
    """
    if folder.finished and folder.config.exists():
        metrics = folder.read_metrics()
        recorded = {key: metrics[key] for key in CODE_AND_FILES if key in metrics}
        return {"config": folder.read_config(), "data": fingerprints_in(metrics["data"]), **recorded}
    if folder.checkpoint.exists():
        return read_checkpoint(folder.checkpoint)["run"]
    if not folder.model.exists() and not folder.finished:
        return None
    if not folder.config.exists() or folder.metrics.exists():
        raise NerkitError(
            f"{folder.path} has a model but no checkpoint to go on from. Start again with --force."
        )
    # It was killed between its first model and its first checkpoint.
    return {"config": folder.read_config()}


def refuse_changes(folder: RunFolder, before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    """Raise an error that names each difference between two identities. What either lacks is not compared."""
    changes = list(_config_changes(before["config"], now["config"], ""))
    for name, digest in now.get("data", {}).items():
        if "data" in before and before["data"].get(name) != digest:
            what = f"the source data.{name}, or its teacher," if "." in name else f"the {name} data"
            changes.append(f"{what} has changed")
    if "plugins" in before and "plugins" in now:
        # A plugin that is on one side only has taken the name of a built-in component, or given it back.
        differing = {name for name, _ in before["plugins"].items() ^ now["plugins"].items()}
        changes += [f"the code of the {name} has changed" for name in sorted(differing)]
    for name, digest in now.get("files", {}).items():
        if before.get("files", {}).get(name, digest) != digest:
            changes.append(f"{name} has changed")
    if "processes" in before and "processes" in now and before["processes"] != now["processes"]:
        changes.append(f"the number of processes was {before['processes']}, and is {now['processes']}")
    if changes:
        lines = "".join(f"\n  {change}" for change in changes)
        raise NerkitError(
            f"{folder.path} cannot be recovered:{lines}\nUndo that, or delete the folder to start again."
        )


def _config_changes(before: Any, now: Any, path: str) -> Iterator[str]:
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        before = dict(enumerate(before))
        now = dict(enumerate(now))
    if isinstance(before, dict) and isinstance(now, dict):
        for key in before | now:
            yield from _config_changes(before.get(key), now.get(key), f"{path}.{key}" if path else key)
    elif before != now and not path.startswith(_FREE_KEYS):
        yield f"{path} was {json.dumps(before)}, and is {json.dumps(now)}"
