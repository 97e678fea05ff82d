"""Lists the names that the manual shows: ``python -m tests.stored.surface > FILE``.

It is run on a release, and the test holds later versions to its lines. A line is taken out of the file
only along with an upgrade step in the changelog.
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
from nerkit.config.loading import shipped_configs
from nerkit.training.experiment import Experiment

TAUGHT = ["register", "by_name", "inherits_arguments"]
READING = ["format", "labels", "rename", "skip_broken"]


def arguments(function):
    """Each argument with its default, and with its position if it can be given by position."""
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is not parameter.VAR_KEYWORD:
            place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
            yield parameter.name, place, parameter.default
        elif parameter.name == "reading":
            # By this name, a function takes the keywords of nerkit.read.
            yield from ((name, "keyword", None) for name in READING)


def members(cls):
    """What the API reference shows of a class, and what the guide to components teaches of its parents."""
    own = [name for name in vars(cls) if not name.startswith("_")]
    return own + (TAUGHT if issubclass(cls, Component) else [])


def described(name, value):
    yield f"name {name}"
    is_record = inspect.isclass(value) and (dataclasses.is_dataclass(value) or issubclass(value, tuple))
    if is_record or inspect.isfunction(value) or inspect.ismethod(value):
        yield from (f"argument {name} {argument} {place}" for argument, place, _ in arguments(value))


def public_names():
    for package in map(importlib.import_module, ("nerkit", "nerkit.data", "nerkit.testing")):
        for name in package.__all__:
            found = getattr(package, name)
            yield from described(f"{package.__name__}.{name}", found)
            for member in members(found) if inspect.isclass(found) else ():
                yield from described(f"{package.__name__}.{name}.{member}", getattr(found, member))


def keys(title, cls):
    yield f"component {title}"
    for name, _, default in arguments(cls.__init__):
        if name not in ("self", "args", *cls.provided):
            plain = default is None or isinstance(default, str | int | float)
            yield f"key {title} {name}" + (f" = {json.dumps(default)}" if plain else "")
            if isinstance(default, Lazy):
                yield f"default {title} {name} = {default.config}"


def components():
    for name in nerkit.__all__:
        base = getattr(nerkit, name)
        if inspect.isclass(base) and issubclass(base, Component) and "kind" in vars(base):
            for registered in base.list_available():
                cls = base.by_name(registered)
                if cls.__module__.startswith(("nerkit.", "nerkit_readers.")):
                    yield from keys(f"{base.kind}/{registered}".replace(" ", "_"), cls)
    for title, section in {"config": Experiment, **dict(sections_of(Experiment))}.items():
        yield from keys(title, section)


def flags(command, title):
    yield f"command {title}"
    for parameter in command.params:
        if parameter.param_type_name == "option":
            yield from (f"flag {title} {flag}" for flag in [*parameter.opts, *parameter.secondary_opts])
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from flags(subcommand, f"{title} {name}")


def routes():
    """Read from the source, so that the list does not depend on the serve extra."""
    for path in Path(nerkit.__file__).parent.glob("*/server/*.py"):
        for method, route in re.findall(r'@\w+\.(get|post)\(\s*"([^"]+)"', path.read_text(encoding="utf-8")):
            yield f"route {method.upper()} {route}"


def surface():
    commands = flags(typer.main.get_command(app), "nerkit")
    configs = (f"config {name}" for name in shipped_configs())
    return sorted({*public_names(), *components(), *commands, *configs, *routes()})


if __name__ == "__main__":
    print("\n".join(surface()))
