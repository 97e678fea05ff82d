"""Turning a decoder's scores into probabilities, and cutting those."""

import math
from dataclasses import dataclass
from typing import NamedTuple

_EDGE = 1e-7


def logit(score: float) -> float:
    score = min(max(score, _EDGE), 1 - _EDGE)
    return math.log(score / (1 - score))


def _sigmoid(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2


class Cuts(NamedTuple):
    """The lowest score that is kept, for each of the two kinds of entity."""

    continuous: float
    discontinuous: float

    def keep(self, score: float, discontinuous: bool) -> bool:
        return score >= (self.discontinuous if discontinuous else self.continuous)


@dataclass(frozen=True)
class Calibration:
    """A positive slope and an intercept on the log odds, for each of the two kinds of entity."""

    continuous: tuple[float, float] = (1.0, 0.0)
    discontinuous: tuple[float, float] = (1.0, 0.0)

    def __call__(self, score: float, discontinuous: bool) -> float:
        slope, intercept = self.discontinuous if discontinuous else self.continuous
        return round(_sigmoid(slope * logit(score) + intercept), 6)

    def lowest_reaching(self, cuts: Cuts) -> float:
        """The lowest score of a decoder that could be kept."""
        lines = zip(cuts, (self.continuous, self.discontinuous), strict=True)
        return min(_sigmoid((logit(cut) - intercept) / slope) for cut, (slope, intercept) in lines)
