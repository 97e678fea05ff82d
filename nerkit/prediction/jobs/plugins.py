"""Bringing a user's components to a worker, which is a new process and has imported none of them."""

import json
import pickle
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nerkit.config import Component
from nerkit.config.plugin_code import is_own
from nerkit.config.plugins import load_entry_points
from nerkit.errors import NerkitError
from nerkit.models.folder import MANIFEST

Plugins = list[tuple[Any, str, type]]
"""For each of a user's components: its base class, its registered name and its class."""


def plugins_used(model: Path, selector: str | Mapping[str, Any] | None) -> Plugins:
    """The user's components in this process that the model, its members or another selector name."""
    configs = [manifest.read_text("utf-8", "replace") for manifest in model.rglob(MANIFEST)]
    named = "".join([*configs, json.dumps(selector, default=str)])
    load_entry_points()
    return [
        (base, name, component)
        for base, components in Component._registry.items()
        for name, component in components.items()
        if f'"{name}"' in named and not is_own(component.__module__)
    ]


def packed(plugins: Plugins) -> bytes:
    """A class of a script or a notebook is packed whole, and any other as the name to import it by."""
    import cloudpickle

    try:
        return pickle.dumps((sys.path, cloudpickle.dumps(plugins)))
    except Exception as error:
        raise _cannot_travel(error) from error


def register_packed(package: bytes) -> None:
    """Register the components that `packed` was given."""
    folders, plugins = pickle.loads(package)
    sys.path += [folder for folder in folders if folder not in sys.path]
    try:
        for base, name, component in pickle.loads(plugins):
            base.register(name, override=True)(component)
    except Exception as error:
        raise _cannot_travel(error) from error


def _cannot_travel(error: Exception) -> NerkitError:
    return NerkitError(
        f"A component of yours that the model uses cannot be sent to the workers ({error}). "
        "Put it in a module of its own and import that, or leave out --workers and --ray."
    )
