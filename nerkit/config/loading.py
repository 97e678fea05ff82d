"""Reading a config: a Jsonnet or JSON file, or one of those that ship with nerkit."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from nerkit.config.assignments import apply_overrides, restore_spellings
from nerkit.config.variables import check_variables, declared_variables
from nerkit.errors import ConfigError, suggest

GivenConfig = str | Path | Mapping[str, Any]
"""A config's path, the name of a shipped one, or a dict."""

_NOTHING: Mapping[str, Any] = MappingProxyType({})


def load_config(
    given: GivenConfig, variables: Mapping[str, Any] = _NOTHING, overrides: Mapping[str, Any] = _NOTHING
) -> dict[str, Any]:
    """The config as a dict, not yet checked.

    ``variables`` are Jsonnet's top-level arguments, and ``overrides`` are by dotted key.
    """
    if isinstance(given, Mapping):
        if variables:
            raise ConfigError("variables are for Jsonnet configs. For a dict, use overrides.")
        return apply_overrides(dict(given), overrides)
    path = find_config(given)
    if path.suffix in (".yaml", ".yml", ".toml"):
        raise ConfigError(f"{given}: a config is Jsonnet or JSON. To see one: nerkit configs quickstart")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ConfigError(f"{given}: not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error
    if path.suffix == ".json":
        check_variables(str(given), {}, variables)
        try:
            config = json.loads(text)
        except json.JSONDecodeError as error:
            raise ConfigError(
                f"{given}:{error.lineno}: not valid JSON: {error.msg}. "
                "For comments and imports, name the file .jsonnet."
            ) from error
    else:
        config = _evaluate(str(given), path, text, variables)
    if not isinstance(config, dict):
        raise ConfigError(
            f"{given}: a config is an object, {{...}}, but this gives {json.dumps(config):.40}."
        )
    return apply_overrides(config, overrides)


def name_in_errors(given: GivenConfig) -> str:
    return "The config" if isinstance(given, Mapping) else str(given)


def config_name(given: GivenConfig) -> str:
    """What to call a run of this config. A run's own ``config.json`` goes by its folder."""
    if isinstance(given, Mapping):
        return "run"
    path = Path(given)
    if path.name == "config.json":
        return path.resolve().parent.name or path.stem
    return path.stem if path.suffix in (".jsonnet", ".json", ".libsonnet") else path.name


def find_config(given: str | Path) -> Path:
    path, shipped = Path(given), shipped_configs()
    if path.exists() and not path.is_dir():
        return path
    if (name := str(given).removesuffix(".jsonnet")) in shipped:
        return shipped[name]
    if path.is_dir():
        raise ConfigError(f"{given} is a folder. Name the config file, such as {path / 'config.json'}.")
    raise ConfigError(f"{given}: no such file, and no shipped config of that name. {suggest(name, shipped)}")


def shipped_configs() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped_folder().glob("*.jsonnet"))}


def shipped_folder() -> Path:
    """Inside the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "training_configs"
    return inside if inside.is_dir() else package.parent / "training_configs"


def _evaluate(given: str, path: Path, text: str, variables: Mapping[str, Any]) -> Any:
    import _jsonnet

    def run(code: str, arguments: Mapping[str, Any]) -> Any:
        codes = {
            name: json.dumps(value, default=str, ensure_ascii=False) for name, value in arguments.items()
        }
        folders = [str(shipped_folder()), str(shipped_folder() / "lib")]
        try:
            return json.loads(_jsonnet.evaluate_snippet(str(path), code, jpathdir=folders, tla_codes=codes))
        except (RuntimeError, ValueError) as error:
            message = _explain(str(error))
            located = message.startswith(f"{path}:")
            raise ConfigError(message if located else f"{given}: {message}") from error

    declared = declared_variables(text)
    if declared is None and variables and not run(f"std.isFunction({text}\n)", {}):
        declared = {}  # Jsonnet would ignore the variables without a word.
    if declared is not None:
        check_variables(given, declared, variables)
    return restore_spellings(run(text, variables), variables.values())


def _explain(message: str) -> str:
    if unbound := re.search(r"function parameter (\w+) not bound.*\n\s*Top-level function", message):
        return f"needs --var {unbound[1]}=VALUE."
    lines = [" ".join(line.split()) for line in message.splitlines() if "std.jsonnet" not in line]
    return "\n  at ".join(lines[:3]).removeprefix("RUNTIME ERROR: ").removeprefix("STATIC ERROR: ")
