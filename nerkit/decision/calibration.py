"""Turning a source's raw scores into probabilities, and the thresholds that those must reach."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from nerkit.errors import NerkitError

# A score is kept this far from 0 and 1, where the log odds are infinite.
_MARGIN = 1e-7


def logit(score: float) -> float:
    if not _MARGIN <= score <= 1 - _MARGIN:
        score = min(max(score, _MARGIN), 1 - _MARGIN)
    return math.log(score / (1 - score))


def _sigmoid(value: float) -> float:
    # Unlike exp, tanh cannot overflow.
    return (1 + math.tanh(value / 2)) / 2


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise NerkitError(f"The threshold is {threshold}. Give a number from 0 to 1.")


class Thresholds(NamedTuple):
    """The lowest calibrated score that is kept, for each of the two kinds of entity."""

    continuous: float
    discontinuous: float

    def keep(self, score: float, discontinuous: bool) -> bool:
        return score >= (self.discontinuous if discontinuous else self.continuous)


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: a positive slope and an intercept on the log odds, for each kind of entity."""

    continuous: tuple[float, float] = (1.0, 0.0)
    discontinuous: tuple[float, float] = (1.0, 0.0)

    def __call__(self, score: float, discontinuous: bool) -> float:
        """The probability that a candidate with this raw score is right."""
        slope, intercept = self.discontinuous if discontinuous else self.continuous
        return round(_sigmoid(slope * logit(score) + intercept), 6)

    def raw_thresholds(self, thresholds: Thresholds) -> Thresholds:
        """The raw scores that become these thresholds."""
        raw_scores = []
        for threshold, line in zip(thresholds, (self.continuous, self.discontinuous), strict=True):
            slope, intercept = line
            raw_scores.append(_sigmoid((logit(threshold) - intercept) / slope))
        return Thresholds(*raw_scores)

    def lowest_reaching(self, thresholds: Thresholds) -> float:
        """The lowest raw score that reaches one of the thresholds once it is calibrated."""
        return min(self.raw_thresholds(thresholds))
