"""The errors that a user can fix, as opposed to faults in nerkit."""

import difflib
import importlib
from collections.abc import Callable, Iterable
from types import ModuleType

from nerkit.printable import printable


class NerkitError(Exception):
    """A mistake in the input, a config or the set-up. The message says where, what, and how to fix it."""

    def respell(self, spelling: Callable[[str], str]) -> None:
        """Rewrite the message's advice for the caller who will read it. See `nerkit.advice`."""
        self.args = tuple(spelling(part) if isinstance(part, str) else part for part in self.args)


class ConfigError(NerkitError):
    """A config that cannot be read, checked or built."""


class ServerError(NerkitError):
    """A server that a model depends on cannot be used, whatever the text is."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The near match to ``word``, if there is one, and the choices, as the end of a message."""
    names = sorted(choices)
    near = difflib.get_close_matches(word, names, n=1)
    guess = f"Did you mean '{near[0]}'? " if near else ""
    return printable(f"{guess}Choices: {', '.join(names) or 'none'}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise NerkitError(
            f"This needs the '{extra}' extra ({error}). In nerkit's folder, run: pip install \".[{extra}]\""
        ) from error
