"""The names of numbered classes, in the ``features`` by which ``datasets`` describes a column."""

from collections.abc import Callable
from typing import Any

Namer = Callable[[Any], Any]


def namer_of(feature: Any) -> Namer | None:
    """What puts names for the numbers in a value of this feature. None if it has no ``ClassLabel``.

    A list has been spelled ``Sequence``, ``List``, ``LargeList`` and ``[feature]``, and a ``Sequence`` of
    objects is stored as one object of lists. So the value's own lists are followed, and not the feature's.
    """
    if isinstance(feature, list):
        return namer_of(feature[0]) if feature else None
    if not isinstance(feature, dict):
        return None
    if isinstance(names := feature.get("names"), list) and feature.get("_type") == "ClassLabel":
        # A number without a name stays, such as the -1 of a test split whose tags are withheld.
        return _through_lists(lambda n: names[n] if type(n) is int and 0 <= n < len(names) else n)
    if isinstance(feature.get("_type"), str):
        return namer_of(feature.get("feature"))
    fields = {key: namer for key, member in feature.items() if (namer := namer_of(member))}

    def name_fields(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: fields[key](member) if key in fields else member for key, member in value.items()}

    return _through_lists(name_fields) if fields else None


def _through_lists(namer: Namer) -> Namer:
    def name(value: Any) -> Any:
        return [name(member) for member in value] if isinstance(value, list) else namer(value)

    return name
