"""What a class's ``__init__`` says about its config keys."""

import inspect
import types
import typing
from dataclasses import dataclass, replace
from typing import Any

from nerkit.config.lazy import Lazy
from nerkit.config.registry import Component, Configurable
from nerkit.errors import ConfigError

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Child:
    """An argument that holds components: ``Base`` or ``Lazy[Base]``, perhaps in a list or optional.

    With ``or_text`` it is annotated ``str | list[Base]``, and a plain string is passed on as it is.
    """

    base: type[Configurable]
    lazy: bool
    many: bool
    optional: bool
    or_text: bool = False


@dataclass(frozen=True)
class Argument:
    annotation: Any
    default: Any
    child: Child | None


def implementation_of(base: type[Configurable], config: dict[str, Any]) -> type[Configurable]:
    return base.by_name(config["type"]) if issubclass(base, Component) else base


def parameters(cls: type, method: str = "__init__") -> dict[str, inspect.Parameter]:
    """The named parameters of a method. A class that writes no ``__init__`` inherits ``*args, **kwargs``."""
    named: dict[str, inspect.Parameter] = {}
    for function in _initializers(cls) if method == "__init__" else [getattr(cls, method)]:
        found = list(inspect.signature(function).parameters.values())[1:]
        named |= {p.name: p for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    return named


def _initializers(cls: Any) -> list[Any]:
    """The ``__init__`` methods whose arguments ``cls`` takes. Its own comes last, so that it prevails."""
    if not getattr(cls, "inherits_arguments", False):
        return [cls.__init__]
    chain: list[Any] = []
    for ancestor in cls.__mro__:
        if "__init__" in vars(ancestor):
            chain.insert(0, vars(ancestor)["__init__"])
            if not inspect.getfullargspec(chain[0]).varkw:
                break
    return chain


def arguments(cls: type[Configurable]) -> dict[str, Argument]:
    """The config keys of ``cls``, in the order of its signature."""
    if inspect.isabstract(cls):
        missing = " and ".join(sorted(vars(cls)["__abstractmethods__"]))
        raise ConfigError(f"{cls.__name__} does not implement {missing}.")
    hints: dict[str, Any] = {}
    try:
        for initializer in _initializers(cls):
            hints |= typing.get_type_hints(initializer, include_extras=True)
    except NameError as error:
        raise ConfigError(f"the annotations of {cls.__name__}.__init__ do not resolve: {error}.") from error
    found = {}
    for name, parameter in parameters(cls).items():
        if name not in cls.provided:
            annotation = hints.get(name, Any)
            found[name] = Argument(annotation, parameter.default, _child(annotation))
    for name, parameter in shared_keys(cls).items():
        found[name] = Argument(parameter.annotation, parameter.default, None)
    return found


def shared_keys(cls: type[Configurable]) -> dict[str, inspect.Parameter]:
    """The config keys that go to ``set_shared_keys`` instead of ``__init__``."""
    shared = parameters(cls, "set_shared_keys")
    return {name: parameter for name, parameter in shared.items() if name not in parameters(cls)}


def _child(annotation: Any) -> Child | None:
    optional = False
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        members = [member for member in typing.get_args(annotation) if member is not type(None)]
        if len(members) == 2 and members[0] is str and (listed := _child(members[1])) and listed.many:
            return replace(listed, or_text=True)
        if len(members) > 1:
            return None
        annotation, optional = members[0], True
    many = _is_sequence(annotation)
    if many:
        annotation = typing.get_args(annotation)[0]
    lazy = typing.get_origin(annotation) is Lazy
    if lazy:
        annotation = typing.get_args(annotation)[0]
    if inspect.isclass(annotation) and issubclass(annotation, Configurable):
        return Child(annotation, lazy, many, optional)
    return None


def _is_sequence(annotation: Any) -> bool:
    origin = typing.get_origin(annotation)
    return inspect.isclass(origin) and issubclass(list, origin) and len(typing.get_args(annotation)) == 1
