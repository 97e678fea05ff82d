"""The shipped configs in groups, each with its summary."""

import tomllib
from pathlib import Path

from nerkit.config.loading import shipped_configs, shipped_folder

UNGROUPED = "Others"


def catalog() -> dict[str, dict[str, str]]:
    """Each shipped config's summary by its name, under the titles and in the order of ``catalog.toml``."""
    index = tomllib.loads((shipped_folder() / "catalog.toml").read_text(encoding="utf-8"))
    summaries = {name: _summary(path) for name, path in shipped_configs().items()}
    groups = {title: {name: summaries.pop(name) for name in names} for title, names in index.items()}
    if summaries:
        groups[UNGROUPED] = summaries
    return groups


def command_for(name: str) -> str:
    """The command that runs a shipped config: the one that its group's title ends with, or else ``train``."""
    title = next(title for title, summaries in catalog().items() if name in summaries)
    return title.partition(", for nerkit ")[2] or "train"


def _summary(path: Path) -> str:
    first_line = path.read_text(encoding="utf-8").partition("\n")[0]
    return first_line.removeprefix("//").strip() if first_line.startswith("//") else ""
