"""Annotations for numeric arguments, whose bounds are checked with the rest of a config."""

from typing import Annotated

from annotated_types import Ge, Le, Lt

Positive = Annotated[int, Ge(1)]
Count = Annotated[int, Ge(0)]
NonNegative = Annotated[float, Ge(0)]
Fraction = Annotated[float, Ge(0), Le(1)]
Rate = Annotated[float, Ge(0), Lt(1)]
