"""The variables that a Jsonnet config takes. Jsonnet cannot list a function's parameters, so we read them."""

import re
from collections.abc import Iterable, Iterator, Mapping

from nerkit.errors import ConfigError, suggest

_TOKEN = re.compile(
    r"""(?P<comment> //[^\n]* | \#[^\n]* | /\*.*?\*/ )
      | \|\|\|.*?\n\s*\|\|\| | @'(?:[^']|'')*' | @"(?:[^"]|"")*" | '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*"
      | \w+ | \S""",
    re.VERBOSE | re.DOTALL,
)


def declared_variables(text: str) -> dict[str, bool] | None:
    """Whether each variable is required, or None unless the file is ``function(...)`` after its locals."""
    tokens = _tokens(text)
    _, token = next(tokens, (0, ""))
    while token in ("local", "assert"):
        next((pair for pair in tokens if pair == (0, ";")), None)
        _, token = next(tokens, (0, ""))
    if token != "function" or next(tokens, None) != (0, "("):
        return None
    required: dict[str, bool] = {}
    name = None
    for depth, token in tokens:
        if depth == 0:
            return required
        if depth > 1:
            continue
        if token == ",":
            name = None
        elif name is None:
            name, required[token] = token, True
        else:
            required[name] = False
    return None


def check_variables(config_name: str, declared: Mapping[str, bool], given: Iterable[str]) -> None:
    given = list(given)
    if given and not declared:
        raise ConfigError(
            f"{config_name} takes no variables, so --var {given[0]} would do nothing. "
            "Change a value with -o dotted.key=VALUE."
        )
    mistakes = [
        f"has no variable '{name}'. {suggest(name, declared)}" for name in given if name not in declared
    ]
    if missing := [name for name, required in declared.items() if required and name not in given]:
        mistakes.append(f"needs {' '.join(f'--var {name}=VALUE' for name in missing)}.")
    if mistakes:
        raise ConfigError("\n".join(f"{config_name} {mistake}" for mistake in mistakes))


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    """Each token, with the number of brackets around it."""
    depth = 0
    for match in _TOKEN.finditer(text):
        if not match["comment"]:
            depth -= match[0] in (")", "]", "}")
            yield depth, match[0]
            depth += match[0] in ("(", "[", "{")
