"""Hashes of the code of plugins, by which a resumed run or job notices that it has changed."""

import ast
import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from nerkit.config import Component, Configurable
from nerkit.config.checking import components_in

_OWN_PACKAGES = ("nerkit", "nerkit_readers")
_LIBRARY_FOLDERS = ("site-packages", "dist-packages")
# What wraps a function of a class, and under which attribute.
_WRAPPERS = {property: "fget", cached_property: "func", classmethod: "__func__", staticmethod: "__func__"}


def plugin_fingerprints(base: type[Configurable], config: dict[str, Any]) -> dict[str, str]:
    """A hash for each component of a checked config that is not nerkit's own, by its kind and name."""
    return {
        f"{cls.kind} '{part['type']}'": code_fingerprint(cast(type, cls))
        for cls, part in components_in(base, config)
        if issubclass(cls, Component) and not is_own(cls.__module__)
    }


@functools.cache  # A file may be edited during a sweep, whose later runs still use the code that it imported.
def code_fingerprint(cls: type) -> str:
    """Paths, comments and layout do not count, so a plugin can be moved or reformatted."""
    sources: set[str] = set()
    for ancestor in cls.__mro__:
        if not issubclass(ancestor, Configurable) or is_own(ancestor.__module__):
            continue
        file = getattr(sys.modules.get(ancestor.__module__), "__file__", None)
        if ancestor.__module__ != "__main__" and file and file.endswith(".py") and Path(file).is_file():
            sources.update(_module_sources(Path(file), ancestor.__module__))
        else:
            # A notebook has no file, and the rest of a script changes, if only to add recover=True.
            sources.update(_definition_sources(ancestor, ancestor.__module__, set()))
    return hashlib.sha256("\0".join(sorted(sources)).encode(errors="backslashreplace")).hexdigest()


def _module_sources(file: Path, module: str) -> Iterator[str]:
    """The code of a module, and of the modules of the same project that it imports, directly or not."""
    root = file.parents[module.count(".") + (file.name == "__init__.py")]
    # An installed plugin lies among all the other libraries, which are not part of it.
    project = root / module.partition(".")[0] if root.name in _LIBRARY_FOLDERS else root
    found = [file]
    for path in found:  # The list grows as imports are found.
        try:
            tree = ast.parse(path.read_bytes())
        except SyntaxError:  # It is imported only by a line that never runs.
            continue
        yield ast.unparse(tree)
        for imported in _imported_files(tree, path, root):
            if imported not in found and imported.is_relative_to(project) and imported.is_file():
                found.append(imported)


def _imported_files(tree: ast.Module, file: Path, root: Path) -> Iterator[Path]:
    """Where the modules that ``file`` imports would lie, if they are under ``root``."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            folder = root
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            folder = file.parents[node.level - 1] if node.level else root
            package = node.module or ""
            names = [package, *(f"{package}.{alias.name}" for alias in node.names)]
        else:
            continue
        for name in names:
            if not is_own(name):
                stem = folder.joinpath(*name.split("."))
                yield from (Path(f"{stem}.py"), stem / "__init__.py")


def _definition_sources(value: Any, module: str, seen: set[int]) -> Iterator[str]:
    """The code of a class or function of ``module``, and the functions and constants that it uses."""
    if name := _WRAPPERS.get(type(value)):
        value = getattr(value, name)
    if isinstance(value, str | int | float):
        yield repr(value)
    elif id(value) not in seen and getattr(value, "__module__", None) == module:
        seen.add(id(value))
        used: dict[str, Any] = {}
        if inspect.isclass(value):
            used = dict(vars(value))
        elif inspect.isfunction(value):
            with suppress(OSError):  # Code that was typed at a plain prompt has no source.
                yield inspect.getsource(value)
            used = {name: value.__globals__.get(name) for name in value.__code__.co_names}
        for name, member in used.items():
            if name not in ("__module__", "__firstlineno__"):
                yield from (f"{name}: {source}" for source in _definition_sources(member, module, seen))


def is_own(module: str) -> bool:
    return module.partition(".")[0] in _OWN_PACKAGES
