"""Importing the modules in which users register their components."""

import functools
import importlib
import importlib.util
import logging
import sys
from pathlib import Path

from nerkit.errors import ConfigError

logger = logging.getLogger(__name__)


def include_package(name: str) -> None:
    """Import a module by name (from the current folder too), or a ``.py`` file by path."""
    try:
        if name.endswith(".py"):
            _import_file(Path(name))
        else:
            if str(Path.cwd()) not in sys.path:
                sys.path.append(str(Path.cwd()))
            importlib.import_module(name)
    except ConfigError:
        raise
    except Exception as error:
        raise ConfigError(
            f"--include-package {name}: {type(error).__name__}: {error}. "
            "Give a module that imports, or the path of a .py file; --debug shows the traceback."
        ) from error


@functools.cache
def load_entry_points() -> None:
    from importlib.metadata import entry_points

    for entry in entry_points(group="nerkit.plugins"):
        try:
            entry.load()
        except Exception as error:
            # One broken plugin should not stop work that never uses it.
            logger.warning("The plugin '%s' (%s) did not load: %s", entry.name, entry.value, error)


def _import_file(path: Path) -> None:
    path = path.resolve(strict=True)
    name = path.stem
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
