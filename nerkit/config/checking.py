"""Checking a config against the classes it names, and filling in its defaults. Nothing is built."""

import contextlib
import difflib
import functools
import json
import typing
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from nerkit.config.assignments import Spelled
from nerkit.config.lazy import Lazy
from nerkit.config.registry import Component, Configurable
from nerkit.config.signatures import REQUIRED, Argument, arguments, implementation_of
from nerkit.errors import ConfigError, suggest


def check(base: type[Configurable], config: Any, name: str = "The config") -> dict[str, Any]:
    """``config`` with every default filled in, or one error that lists all of its mistakes."""
    mistakes: list[str] = []
    filled = _check_object(base, config, "", mistakes)
    if mistakes:
        count = "a mistake" if len(mistakes) == 1 else f"{len(mistakes)} mistakes"
        raise ConfigError("\n  ".join([f"{name} has {count}:", *mistakes]))
    return filled


def components_in(
    base: type[Configurable], config: dict[str, Any]
) -> Iterator[tuple[type[Configurable], dict[str, Any]]]:
    """Each class that a checked config names, with its part of the config."""
    cls = implementation_of(base, config)
    yield cls, config
    for name, argument in arguments(cls).items():
        if argument.child and not isinstance(config[name], str | None):
            for part in config[name] if argument.child.many else [config[name]]:
                yield from components_in(argument.child.base, part)


def parse(annotation: Any, value: Any) -> Any:
    """A JSON value as the annotated type. Going through JSON admits paths and tuples, but not "1" for 1."""
    return _adapter(annotation).validate_json(_show(value), strict=True)


def join(path: str, key: str | int) -> str:
    return f"{path}.{key}" if path else str(key)


def as_config(default: Any) -> Any:
    """An argument's default, as a config would spell it."""
    return to_jsonable_python(default, fallback=lambda lazy: lazy.config if isinstance(lazy, Lazy) else None)


@functools.cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def _check_object(base: type[Configurable], config: Any, path: str, mistakes: list[str]) -> dict[str, Any]:
    typed = issubclass(base, Component)
    if typed and isinstance(config, str):
        config = {"type": config}
    elif not typed and base.shorthand and isinstance(config, str | PurePath):
        config = {base.shorthand: config}
    if not isinstance(config, dict):
        mistakes.append(f"{path or 'the top level'}: expected an object, not {_show(config):.200}.")
        return {}
    filled: dict[str, Any] = {}
    if issubclass(base, Component):
        filled["type"] = config.get("type", base.default_implementation)
        if not isinstance(filled["type"], str):
            choices = ", ".join(base.list_available())
            mistakes.append(f"{join(path, 'type')}: name a {base.kind} here. Choices: {choices}.")
            return {}
    try:
        cls = implementation_of(base, filled)
        known = arguments(cls)
    except ConfigError as error:
        mistakes.append(f"{join(path, 'type')}: {error}")
        return {}

    before = len(mistakes)
    for key in config:
        if key in cls.provided:
            mistakes.append(f"{join(path, key)}: this is passed in at run time. Remove the key.")
        elif key not in known and key not in filled:
            owner = f" for '{filled['type']}'" if typed else ""
            mistakes.append(f"{join(path, key)}: unknown key{owner}. {suggest(key, known)}")
    for name, argument in known.items():
        if name not in config and argument.default is REQUIRED:
            mistakes.append(f"{join(path, name)}: this key is required.")
            continue
        value = config[name] if name in config else as_config(argument.default)
        filled[name] = _check_argument(argument, value, join(path, name), mistakes)
    if len(mistakes) == before:
        mistakes.extend(
            f"{path}: {complaint}" if path else complaint for complaint in cls.check_config(filled)
        )
    return filled


def _extend(default: Any, value: Any) -> Any:
    """An object that names no type changes the default's keys and keeps the rest."""
    if not isinstance(value, dict) or "type" in value:
        return value
    if isinstance(default, str):
        return {"type": default, **value}
    if not isinstance(default, dict):
        return value
    return default | {key: _extend(default.get(key), item) for key, item in value.items()}


def _check_argument(argument: Argument, value: Any, path: str, mistakes: list[str]) -> Any:
    child = argument.child
    if child is None:
        return _check_plain(argument.annotation, value, path, mistakes)
    if child.or_text and not isinstance(value, list):
        return _check_plain(str, value, path, mistakes)
    if isinstance(argument.default, Lazy):
        value = _extend(as_config(argument.default), value)
    if value is None and child.optional:
        return None
    if not child.many:
        return _check_object(child.base, value, path, mistakes)
    if not isinstance(value, list):
        mistakes.append(f"{path}: expected a list, not {_show(value):.200}.")
        return []
    return [_check_object(child.base, item, join(path, i), mistakes) for i, item in enumerate(value)]


def _check_plain(annotation: Any, value: Any, path: str, mistakes: list[str]) -> Any:
    try:
        return to_jsonable_python(parse(annotation, value))
    except ValidationError as error:
        if isinstance(value, Spelled):
            with contextlib.suppress(ValidationError):
                return to_jsonable_python(parse(annotation, value.spelling))
        mistakes.append(f"{path}: {_reason(error, annotation, value)}")
    except PydanticUserError:
        mistakes.append(
            f"{path}: a config cannot hold a {annotation}. "
            "Annotate the argument with a JSON type, a component class or Lazy[component class]."
        )
    return None


def _reason(error: ValidationError, annotation: Any, value: Any) -> str:
    # A union gives a problem for each member, and a list one for each item: explain the most specific value.
    problems = error.errors()
    wrong = max(problems, key=lambda problem: len(problem["loc"]))["input"]
    reasons = dict.fromkeys(
        problem["msg"].removeprefix("Input ")
        if problem["msg"].startswith("Input ")
        else f"is wrong ({problem['msg']})"
        for problem in problems
        if problem["input"] == wrong
    )
    within = "" if _show(wrong) == _show(value) else f"in {_show(value):.200}, "
    choices = list(_literals(annotation))
    near = difflib.get_close_matches(wrong, choices, n=1) if isinstance(wrong, str) else []
    return f"{within}{_show(wrong):.200} {' or '.join(reasons)}." + (
        f" Did you mean '{near[0]}'?" if near else ""
    )


def _literals(annotation: Any) -> Iterator[str]:
    for member in typing.get_args(annotation):
        if typing.get_origin(annotation) is not typing.Literal:
            yield from _literals(member)
        elif isinstance(member, str):
            yield member


def _show(value: Any) -> str:
    # Python callers may put a Path in a config.
    return json.dumps(value, default=str)
