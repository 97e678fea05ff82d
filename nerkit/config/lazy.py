"""A component that is configured but not built yet."""

from typing import Any, Generic, TypeVar

from nerkit.errors import ConfigError

T = TypeVar("T", covariant=True)


class Lazy(Generic[T]):
    """A child that its parent builds, once it knows the run-time values such as ``input_dim``.

    Annotate an argument ``Lazy[SpanProposer]`` and call ``proposer.build(input_dim=...)``.
    As a default value, ``Lazy("series", longest=16)`` stands for ``{type: 'series', longest: 16}``.
    """

    def __init__(self, type: str | None = None, **arguments: Any) -> None:
        self.config: dict[str, Any] = arguments if type is None else {"type": type, **arguments}
        self._base: Any = None
        self._path = ""

    @classmethod
    def bound(cls, base: type, config: dict[str, Any], path: str) -> "Lazy[Any]":
        lazy: Lazy[Any] = cls()
        lazy.config, lazy._base, lazy._path = config, base, path
        return lazy

    def build(self, **provided: Any) -> T:
        from nerkit.config.building import construct

        if self._base is None:
            raise ConfigError(
                f"{self!r} is a default that no config has filled in. Build its parent from a config."
            )
        return construct(self._base, self.config, self._path, provided)

    def __repr__(self) -> str:
        return f"Lazy({', '.join(f'{key}={value!r}' for key, value in self.config.items())})"
