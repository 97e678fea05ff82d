"""How a module says that a standalone export can hold it, and in what form."""

from collections.abc import Callable, Mapping


class Traceable:
    """A mixin for a module that ``nerkit export --standalone`` may trace into an ONNX graph.

    A component must list it among its own bases, since a subclass may compute in a way that its parent does
    not. It thereby claims that its steps depend neither on a tensor's values nor on ``len()`` of a tensor.
    """

    def traceable_form(self) -> Mapping[str, Callable[..., object]]:
        """Functions to trace in place of some of this module's methods, by name. By default, none.

        Each takes the method's arguments and must give its result, as in ``{"forward": self._without_loop}``.
        The module is in eval mode, and is not used afterwards.
        """
        return {}
