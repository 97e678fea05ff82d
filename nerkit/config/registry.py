"""The base classes of everything that a config can build."""

import functools
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Self, TypeVar

from registrable import Registrable

from nerkit.config.plugins import load_entry_points
from nerkit.errors import ConfigError, suggest

C = TypeVar("C", bound=type)


class Configurable:
    """A class whose typed ``__init__`` arguments are the keys of a config object.

    ``provided`` names the arguments that the parent passes at run time and that a config never holds.
    An implementation receives those that its ``__init__`` lists.

    With ``inherits_arguments``, an ``__init__`` that takes ``**kwargs`` also has the keys of its parent's.
    ``shorthand`` is the key that a bare string stands for, where a config gives one in place of the object.
    """

    provided: ClassVar[tuple[str, ...]] = ()
    inherits_arguments: ClassVar[bool] = False
    shorthand: ClassVar[str | None] = None

    @classmethod
    def check_config(cls, config: dict[str, Any]) -> Iterable[str]:
        """Complaints about how the arguments fit together, which join the config's other mistakes.

        ``config`` has its defaults filled in, and each of its values has passed its own check.
        """
        return ()

    def set_shared_keys(self) -> None:
        """Receives, after ``__init__``, the keys that a base class gives to all of its subclasses.

        They are the typed arguments of its override, so a subclass has them without passing them on. A key
        that the subclass's ``__init__`` lists too goes there alone.
        """


class Component(Configurable, Registrable):
    """An extension point: a config picks one of its registered implementations by ``type``.

    Our own implementations lie beside their ``base.py``, and all are imported when one is first asked for.
    Where some need a library that an install may lack, ``built_ins`` gives the module of each name instead.
    """

    kind: ClassVar[str]
    built_ins: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def register(cls, name: str, override: bool = False, hooks: Any = None) -> Callable[[C], C]:
        """A class decorator that makes ``{type: name}`` build that class."""
        add = super().register

        def decorate(implementation: C) -> C:
            if not issubclass(implementation, cls):
                raise ConfigError(
                    f"To be a {cls.kind}, {implementation.__name__} must subclass {cls.__name__}."
                )
            if not implementation.__module__.startswith("nerkit."):
                _import_built_ins(cls, name)  # So that a clash is blamed on the plugin.
            taken = cls._registry[cls].get(name)
            if taken is not None and _origin(taken) == _origin(implementation):
                del cls._registry[cls][name]  # A notebook cell, run again.
            elif taken is not None and not override:
                raise ConfigError(
                    f"The {cls.kind} name '{name}' is taken by {_origin(taken)}. "
                    f"Register {implementation.__name__} under another name."
                )
            add(name, override, hooks)(implementation)
            return implementation

        return decorate

    @classmethod
    def by_name(cls, name: str) -> type[Self]:
        """The class that is registered under ``name``. This is the public way to subclass a built-in."""
        # Unlike Registrable's, this never imports a dotted name: a saved model must not choose code to run.
        _import_built_ins(cls, name)
        if not cls.is_registered(name) and name not in (choices := cls.list_available()):
            raise ConfigError(
                f"there is no {cls.kind} named '{name}'. {suggest(name, choices)} "
                "If it is your own, add --include-package with its module or .py file."
            )
        return cls._registry[cls][name]

    @classmethod
    def list_available(cls) -> list[str]:
        _import_built_ins(cls)
        load_entry_points()
        return sorted({*cls._registry[cls], *cls.built_ins})


def _origin(implementation: type) -> str:
    return f"{implementation.__module__}.{implementation.__qualname__}"


@functools.cache
def _siblings(base: type) -> list[str]:
    package, _, module = base.__module__.rpartition(".")
    if module != "base" or not package.startswith("nerkit."):
        return []
    folder = inspect.getfile(base).removesuffix("base.py")
    # The network's packages do not import their own files, since a standalone export uses some without torch.
    find = pkgutil.walk_packages if package.startswith("nerkit.modules.") else pkgutil.iter_modules
    return [found.name for found in find([folder], f"{package}.")]


def _import_built_ins(base: Any, name: str | None = None) -> None:
    if name in base.built_ins:
        importlib.import_module(base.built_ins[name])
    pending = [] if base.built_ins else _siblings(base)
    while pending:
        importlib.import_module(pending.pop())
