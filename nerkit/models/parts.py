"""Saving a source or a stage that a config has built, so that the same config builds it again."""

import copy
import typing
from pathlib import Path
from typing import Any

from nerkit.config import Configurable
from nerkit.config.assignments import map_values
from nerkit.config.building import build
from nerkit.config.checking import components_in
from nerkit.config.signatures import arguments, parameters
from nerkit.errors import ConfigError

HIDDEN = "<local>"
"""What a model folder holds in place of a path on its maker's machine."""


def save_part(base: type[Configurable], part: Any, config: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Have ``part`` save itself in a new folder, and return its checked config without local paths."""
    public = copy.deepcopy(config)
    for cls, own in components_in(base, public):
        for name, argument in arguments(cls).items():
            if own[name] and _holds_paths(argument.annotation):
                if "saved" not in parameters(type(part)):
                    raise ConfigError(
                        f"{cls.__name__} takes the path '{name}', which a saved model will not have. Write "
                        f"what {type(part).__name__} needs in its save(folder), and read that in its "
                        "__init__ when the argument 'saved' is not None."
                    )
                own[name] = map_values(own[name], lambda value: HIDDEN if isinstance(value, str) else value)
    folder.mkdir(parents=True)
    part.save(folder)
    # So that a part which cannot be opened is found out now, and not by whoever is given the model.
    build(base, public, saved=folder, device="cpu")
    return public


def paths_in(base: type[Configurable], config: dict[str, Any]) -> list[str]:
    """The paths that a checked config names."""
    paths: list[str] = []
    for cls, own in components_in(base, config):
        for name, argument in arguments(cls).items():
            if _holds_paths(argument.annotation):
                map_values(own[name], paths.append)
    return [path for path in paths if isinstance(path, str)]


def plugins_of(base: type[Configurable], config: dict[str, Any]) -> set[str]:
    """The modules, other than nerkit's own, whose components a checked config names."""
    modules = {cls.__module__ for cls, _ in components_in(base, config)}
    return {module for module in modules if not module.startswith("nerkit.")}


def _holds_paths(annotation: Any) -> bool:
    return annotation is Path or any(map(_holds_paths, typing.get_args(annotation)))
