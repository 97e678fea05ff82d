"""Turning a decoder's scores into probabilities."""

import math
from dataclasses import dataclass

_EDGE = 1e-7


def logit(score: float) -> float:
    score = min(max(score, _EDGE), 1 - _EDGE)
    return math.log(score / (1 - score))


def _sigmoid(value: float) -> float:
    return (1 + math.tanh(value / 2)) / 2


@dataclass(frozen=True)
class Calibration:
    """A positive slope and an intercept on the log odds, for each of the two kinds of entity.

    With a line of their own, discontinuous entities compete fairly under one threshold.
    """

    continuous: tuple[float, float] = (1.0, 0.0)
    discontinuous: tuple[float, float] = (1.0, 0.0)

    def __call__(self, score: float, discontinuous: bool) -> float:
        slope, intercept = self.discontinuous if discontinuous else self.continuous
        return round(_sigmoid(slope * logit(score) + intercept), 6)

    def lowest_reaching(self, threshold: float) -> float:
        """The lowest score of a decoder that could come out as ``threshold``."""
        lines = (self.continuous, self.discontinuous)
        return min(_sigmoid((logit(threshold) - intercept) / slope) for slope, intercept in lines)
