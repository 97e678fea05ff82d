"""Lists what programs, plugins and configs can depend on: ``python -m tests.stored.surface > FILE``.

Each line is one promise. It is run on a release, and the test holds every later version to those lines.
"""

import dataclasses
import importlib
import inspect
import json
import re
from pathlib import Path

import typer

import nerkit
from nerkit.commands.main import app
from nerkit.config import Component, Lazy
from nerkit.config.describing import sections_of
from nerkit.training.experiment import Experiment


def arguments(function):
    """Each argument with its default, and with its position if it can be given by position."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        yield parameter.name, place, parameter.default


def public_names():
    for package in ("nerkit", "nerkit.data", "nerkit.testing"):
        for name in importlib.import_module(package).__all__:
            yield f"name {package}.{name}"
            found = getattr(importlib.import_module(package), name)
            if package == "nerkit.data" and (inspect.isclass(found) or inspect.isfunction(found)):
                yield f"path {found.__module__}.{found.__qualname__}"
            members = {"": found} if inspect.isfunction(found) else {}
            if inspect.isclass(found):
                ours = [cls for cls in found.__mro__ if cls.__module__.startswith("nerkit.")]
                members = {
                    f".{key}": getattr(found, key) for cls in ours for key in vars(cls) if key[0] != "_"
                }
                if dataclasses.is_dataclass(found) or issubclass(found, tuple):
                    members[""] = found
            for suffix, member in members.items():
                if suffix:
                    yield f"name {package}.{name}{suffix}"
                if not suffix or inspect.isfunction(member) or inspect.ismethod(member):
                    for argument, place, _ in arguments(member):
                        yield f"argument {package}.{name}{suffix} {argument} {place}"


def keys(title, cls):
    yield f"component {title}"
    for name, _, default in arguments(cls.__init__):
        if name not in ("self", "args", "kwargs", *cls.provided):
            plain = default is None or isinstance(default, str | int | float)
            yield f"key {title} {name}" + (f" = {json.dumps(default)}" if plain else "")
            if isinstance(default, Lazy):
                yield f"default {title} {name} = {default.config}"


def components():
    for name in nerkit.__all__:
        base = getattr(nerkit, name)
        if inspect.isclass(base) and issubclass(base, Component) and "kind" in vars(base):
            yield f"path {base.__module__}.{base.__qualname__}"
            for registered in base.list_available():
                cls = base.by_name(registered)
                if cls.__module__.startswith(("nerkit.", "nerkit_readers.")):
                    yield f"path {cls.__module__}.{cls.__qualname__}"
                    yield from keys(f"{base.kind}/{registered}".replace(" ", "_"), cls)
        elif inspect.isclass(base) or inspect.isfunction(base):
            yield f"path {base.__module__}.{base.__qualname__}"
    for title, section in {"config": Experiment, **dict(sections_of(Experiment))}.items():
        yield from keys(title, section)


def flags(command, title):
    yield f"command {title}"
    for parameter in command.params:
        if parameter.param_type_name == "option":
            yield from (f"flag {title} {flag}" for flag in [*parameter.opts, *parameter.secondary_opts])
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, f"{title} {name}")


def shipped_configs():
    package = Path(nerkit.__file__).parent
    for folder in (package / "training_configs", package.parent / "training_configs"):
        yield from (f"config {path.relative_to(folder).as_posix()}" for path in folder.rglob("*sonnet"))


def routes():
    """Read from the source, so that the list does not depend on the serve extra."""
    for path in (Path(nerkit.__file__).parent / "deployment" / "server").glob("*.py"):
        for method, route in re.findall(r'@\w+\.(get|post)\(\s*"([^"]+)"', path.read_text(encoding="utf-8")):
            yield f"route {method.upper()} {route}"


def surface():
    commands = flags(typer.main.get_command(app), "nerkit")
    return sorted({*public_names(), *components(), *commands, *shipped_configs(), *routes()})


if __name__ == "__main__":
    print("\n".join(surface()))
