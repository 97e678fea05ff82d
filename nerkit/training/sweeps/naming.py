"""The folders of a sweep's points, which are named by what varies and recognized by their settings."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from nerkit.atomic import write_json, writing
from nerkit.config.loading import config_name
from nerkit.runs.finding import POINT_MARKER
from nerkit.training.sweeps.grid import Cell, as_text

Settings = dict[str, Any]

_KEYS_OF_A_POINT = {"config", "variant", "variables", "overrides"}
_LONGEST_VALUE = 40
_LONGEST_NAME = 120


def folder_of(cell: Cell, cells: Sequence[Cell], sweep: Path) -> Path:
    """The folder that already has the point's settings, whatever its name, or else a new one.

    A name depends on the other points, so it would change when the grid grows. A folder keeps its first.
    """
    stored = dict(_stored_points(sweep))
    for folder, settings in stored.items():
        if as_text(settings) == as_text(cell.settings):
            return folder
    name = point_name(cell.settings, [*(other.settings for other in cells), *stored.values()])
    with writing(sweep, "run the same command again to go on"):
        folder = _new_folder(sweep, name)
        write_json(folder / POINT_MARKER, cell.settings)
    return folder


def point_name(own: Settings, points: Sequence[Settings]) -> str:
    """A point's values of the settings that differ among the points, such as ``hybrid_dropout-0.1``."""
    config = config_name(own["config"])
    parts = [config] if any(point["config"] != own["config"] for point in points) else []
    parts += [own["variant"]] if own["variant"] else []

    values = [point["variables"] | point["overrides"] for point in points]
    varied = {
        key: value
        for key, value in (own["variables"] | own["overrides"]).items()
        if any(key not in other or as_text(other[key]) != as_text(value) for other in values)
    }
    last_words = Counter(key.rpartition(".")[2] for key in varied)
    for key, value in varied.items():
        last_word = key.rpartition(".")[2]
        # Paths and the names of encoders differ at their ends.
        shown = _plain(value if isinstance(value, str) else as_text(value))[-_LONGEST_VALUE:]
        parts.append(f"{last_word if last_words[last_word] == 1 else key}-{shown}")
    if "folds" in own and any(point.get("folds") != own["folds"] for point in points):
        parts.append(f"folds-{own['folds']}")
    return _plain("_".join(parts)[:_LONGEST_NAME]) or _plain(config) or "point"


def _new_folder(sweep: Path, name: str) -> Path:
    """Making the folder claims its name, even from another sweep that is running beside this one."""
    sweep.mkdir(parents=True, exist_ok=True)
    folder, number = sweep / name, 1
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        number += 1
        folder = sweep / f"{name}_{number}"


def _plain(text: str) -> str:
    """Only characters that every file system and shell take as they are."""
    return re.sub(r"[^A-Za-z0-9.-]+", "_", text).strip("._")


def _stored_points(sweep: Path) -> Iterator[tuple[Path, Settings]]:
    for marker in sorted(sweep.glob(f"*/{POINT_MARKER}")):
        # Other programs have files of that name too.
        with suppress(ValueError):
            settings = json.loads(marker.read_bytes())
            if isinstance(settings, dict) and settings.keys() >= _KEYS_OF_A_POINT:
                yield marker.parent, settings
