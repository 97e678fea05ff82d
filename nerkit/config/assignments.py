"""``NAME=VALUE`` from the command line: giving it a type, and putting it into a config."""

import copy
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from nerkit.errors import ConfigError

_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,14})")
_DECIMAL = re.compile(r"-?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


class Spelled:
    """A number that remembers how it was typed, in case the key that it lands on wants text or a path."""

    spelling: str


class _Integer(int, Spelled): ...


class _Decimal(float, Spelled): ...


def parse_assignments(assignments: Iterable[str] | None) -> dict[str, Any]:
    """Booleans, null, numbers, lists, objects and "quoted" strings are read as such; all else is text."""
    parsed: dict[str, Any] = {}
    for assignment in assignments or ():
        name, equals, text = assignment.partition("=")
        if not equals or not name.strip():
            raise ConfigError(f"'{assignment}' should be NAME=VALUE, with no space around the '='.")
        parsed.pop(name.strip(), None)  # The last one counts, and is applied last.
        parsed[name.strip()] = _typed(text)
    return parsed


def apply_overrides(config: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of ``config`` with the value at each dotted key replaced. A number indexes a list."""
    changed = copy.deepcopy(dict(config))
    for key, value in overrides.items():
        if not all(key.split(".")):
            raise ConfigError(f"-o {key}: a key is names with one dot between them, such as trainer.epochs.")
        changed = _replace(changed, key.split("."), 0, copy.deepcopy(value))
    return changed


def restore_spellings(config: Any, values: Iterable[Any]) -> Any:
    """Put back the `Spelled` numbers among ``values``, which come out of Jsonnet as plain ones."""
    spelled = {value: value for value in values if isinstance(value, Spelled)}

    def restore(value: Any) -> Any:
        is_spelled = type(value) in (int, float) and value in spelled
        return _number(value, spelled[value].spelling) if is_spelled else value

    return map_values(config, restore)


def map_values(node: Any, change: Callable[[Any], Any]) -> Any:
    """A copy of a part of a config, with ``change`` applied to each value that is not a dict or a list."""
    if isinstance(node, dict):
        return {key: map_values(item, change) for key, item in node.items()}
    return [map_values(item, change) for item in node] if isinstance(node, list) else change(node)


def _typed(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return _number(int(text), text)
    if _DECIMAL.fullmatch(text) and math.isfinite(float(text)):
        return _number(float(text), text)
    if text.startswith(("[", "{", '"')):
        try:
            return json.loads(text)
        except json.JSONDecodeError:
            import _jsonnet

            try:
                return json.loads(_jsonnet.evaluate_snippet("value", text))
            except (RuntimeError, ValueError):
                pass  # A path may start with a bracket.
    return text


def _number(value: int | float, spelling: str) -> Spelled:
    number = _Integer(value) if isinstance(value, int) else _Decimal(value)
    number.spelling = spelling
    return number


def _replace(node: Any, keys: list[str], depth: int, value: Any) -> Any:
    if depth == len(keys):
        return value
    key, where = keys[depth], f"-o {'.'.join(keys)}: {'.'.join(keys[:depth])}"
    if isinstance(node, list):
        if not key.isdecimal() or int(key) > len(node):
            raise ConfigError(
                f"{where} is a list of {len(node)}, so '{key}' should be a position, counted from 0. "
                f"Position {len(node)} adds an item."
            )
        index = int(key)
        item = node[index] if index < len(node) else None
        return [*node[:index], _replace(item, keys, depth + 1, value), *node[index + 1 :]]
    if node is None:
        node = {}
    elif isinstance(node, str):
        node = {"type": node}
    elif not isinstance(node, dict):
        raise ConfigError(f"{where} is {json.dumps(node)}, which has no keys.")
    return {**node, key: _replace(node.get(key), keys, depth + 1, value)}
