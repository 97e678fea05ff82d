"""Spelling a message's advice so that it works where it is shown.

Messages are written with the flags that most commands share: ``--option NAME=VALUE``, ``--format NAME``,
``--skip-broken`` and so on. Python callers, configs and a command's second input give the same settings in
other ways, and each has a function here that rewrites a message for it.
"""

import inspect
import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from nerkit.config.assignments import parse_assignments
from nerkit.errors import NerkitError, suggest

P = ParamSpec("P")
R = TypeVar("R")

Spelling = Callable[[str], str]
"""Rewrites the advice in a message."""

# One word for a shell, parts of which may be quoted. Punctuation at its end belongs to the sentence.
_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'".,;:)]|[.,;:](?=\S))+"""
_OPTION = re.compile(rf"--option ({_WORD})")
_OPTIONS = re.compile(rf"--option {_WORD}(?: --option {_WORD})*")
_FORMAT = re.compile(r"--format (\w+)")
_RENAME = re.compile(rf"--rename ({_WORD})")
_ROWS = re.compile(r"--rows (\w+)")
_SWITCH = re.compile(r"--(skip-broken|drop|force)\b")
_SETTING = re.compile(rf"(?<![\w-])(-o|--var) (?='?\w[\w.]*=)({_WORD})")
_FLAG = re.compile(r"(?<![\w/-])(--[a-z][a-z0-9-]*|-[so])(?![\w/-])")
_KEYWORDS = {"-s": "folder", "-o": "overrides", "--var": "variables"}
# A whole command that a message offers, such as "run: nerkit train auto --var train=DATA".
_COMMAND = re.compile(r"((?<=: )nerkit .*|'nerkit [^']*')")


def as_flags(message: str) -> str:
    """For a command's first input, which is how messages are written."""
    return message


def in_python(message: str) -> str:
    """For a function that takes a reader's options as keyword arguments, such as `nerkit.read`."""
    message = _OPTIONS.sub(
        lambda found: ", ".join(f"{name}={value!r}" for name, value in _assigned(found[0]).items()), message
    )
    message = _FORMAT.sub(r"format='\1'", message)
    message = _RENAME.sub(lambda found: f"rename={_renamed(found[1])!r}", message)
    message = _ROWS.sub(r"rows='\1'", message)
    return _SWITCH.sub(lambda found: f"{found[1].replace('-', '_')}=True", message)


def for_python(function: Callable[P, R]) -> Callable[P, R]:
    """Decorate the function behind a command, so that its errors name its keywords instead of flags.

    ``--done-label`` becomes ``done_label`` and ``--seed`` becomes ``seeds``, if the function has those. The
    command calls `in_shell` of the function, and so does any other function that a command may reach.
    """
    parameters = inspect.signature(function).parameters
    keywords = {*parameters, *(("format", "labels", "rename") if "reading" in parameters else ())}

    def setting(found: re.Match[str]) -> str:
        keyword = _KEYWORDS[found[1]]
        return f"{keyword}={parse_assignments([_unquoted(found[2])])!r}" if keyword in keywords else found[0]

    def flag(found: re.Match[str]) -> str:
        name = _KEYWORDS.get(found[0]) or found[0].lstrip("-").replace("-", "_")
        if name in parameters and parameters[name].default is False:
            return f"{name}=True"
        return next((f"`{keyword}`" for keyword in (name, f"{name}s") if keyword in keywords), found[0])

    def spell(message: str) -> str:
        # Splitting leaves the prose at the even places, and the commands, which keep their flags, between.
        parts = _COMMAND.split(message)
        parts[::2] = [_FLAG.sub(flag, _SETTING.sub(setting, in_python(prose))) for prose in parts[::2]]
        return "".join(parts)

    @wraps(function)
    def called_from_python(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            with advising(spell):
                return function(*args, **kwargs)
        except NerkitError as error:
            # A misspelt keyword is taken for an option of the reader, whose refusal would mislead.
            for name in kwargs.keys() - keywords:
                if re.search(rf"(no option '|Leave out ){name}\b", str(error)):
                    advice = suggest(name, keywords - {"reading"})
                    raise NerkitError(f"{error}\nNor is it an argument of this function. {advice}") from None
            raise

    return called_from_python


def in_shell(function: Callable[P, R]) -> Callable[P, R]:
    """The function without `for_python`, whose errors name flags."""
    return inspect.unwrap(function)


def second_input(name: str, options: Mapping[str, Any], first: Spelling) -> Spelling:
    """For a second input, whose reader is set by ``--predicted-option`` or ``predicted_options``, say.

    Args:
        name: What those settings begin with, such as ``predicted``.
        options: The options that it is being read with.
        first: The spelling for the first input, which tells a command from a Python caller.
    """
    if first is not in_python:
        return lambda message: re.sub(r"--(option|format)\b", rf"--{name}-\1", message)

    def spell(message: str) -> str:
        message = _OPTIONS.sub(
            lambda found: f"{name}_options={dict(options) | _assigned(found[0])!r}", message
        )
        return in_python(_FORMAT.sub(rf"{name}_format='\1'", message))

    return spell


def in_config(key: str, reader: Mapping[str, Any]) -> Spelling:
    """For the commands that read data as a config says, and take ``-o KEY=VALUE``.

    Args:
        key: The dotted key of the reader, such as ``data.reader``.
        reader: The config that is there now.
    """
    detects = reader.get("type", "auto") == "auto"
    # The reader that detects formats keeps their options apart from its own arguments.
    options_key = f"{key}.options" if detects else key
    # A reader of another format is given the options that have been set so far.
    options = {name: reader[name] for name in ("offsets", "encoding") if reader.get(name)}
    options |= reader.get("options") or {}

    def format_override(found: re.Match[str]) -> str:
        chosen = json.dumps({"type": found[1], **options}, ensure_ascii=False) if options else found[1]
        return _override(f"{key}={chosen}")

    def rename_override(found: re.Match[str]) -> str:
        return _override(f"data.rename={json.dumps(_renamed(found[1]), ensure_ascii=False)}")

    def spell(message: str) -> str:
        message = _OPTION.sub(lambda found: _override(f"{options_key}.{_unquoted(found[1])}"), message)
        message = _FORMAT.sub(format_override, message)
        message = _RENAME.sub(rename_override, message)
        return message.replace("--skip-broken", "-o data.skip_broken=true")

    return spell


def in_section(key: str) -> Spelling:
    """For a part of a config that has the keys ``format``, ``options`` and ``skip_broken`` itself."""

    def spell(message: str) -> str:
        message = _OPTION.sub(lambda found: _override(f"{key}.options.{_unquoted(found[1])}"), message)
        message = _FORMAT.sub(rf"-o {key}.format=\1", message)
        return message.replace("--skip-broken", f"-o {key}.skip_broken=true")

    return spell


@contextmanager
def advising(spelling: Spelling) -> Iterator[None]:
    """Rewrite the advice of an error that leaves the block."""
    try:
        yield
    except NerkitError as error:
        error.respell(spelling)
        raise


def _override(assignment: str) -> str:
    return f"-o {shlex.quote(assignment)}"


def _unquoted(word: str) -> str:
    return "".join(shlex.split(word.replace("\\", "\\\\") if "'" not in word else word))


def _assigned(flags: str) -> dict[str, Any]:
    assignments = [_unquoted(word) for word in _OPTION.findall(flags)]
    return parse_assignments(assignment for assignment in assignments if assignment.find("=") > 0)


def _renamed(word: str) -> dict[str, str]:
    old, _, new = _unquoted(word).partition("=")
    return {old: new}
