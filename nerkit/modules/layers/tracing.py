"""How a module says that a standalone export can hold it, and in what form."""

from collections.abc import Callable, Mapping
from itertools import takewhile


class Traceable:
    """A mixin for a module that ``nerkit export`` may trace into an ONNX graph.

    A component must list it among its own bases, since a subclass may compute in a way that its parent does
    not. It thereby claims that its steps depend neither on a tensor's values nor on ``len()`` of a tensor.
    """

    def traceable_form(self) -> Mapping[str, Callable[..., object]]:
        """Functions to trace in place of some of this module's methods, by name. By default, none.

        Each takes the method's arguments and must give its result, as in ``{"forward": self._without_loop}``.
        The module is in eval mode, and is not used afterwards. A method that a subclass overrides is traced
        as it stands, unless that subclass overrides this too.
        """
        return {}


def use_traceable_form(module: Traceable) -> None:
    """Replace the module's methods with those of its `Traceable.traceable_form`."""
    ancestors = type(module).__mro__
    subclasses = takewhile(lambda ancestor: "traceable_form" not in vars(ancestor), ancestors)
    overridden = {name for subclass in subclasses for name in vars(subclass)}
    vars(module).update(
        {name: own for name, own in module.traceable_form().items() if name not in overridden}
    )
