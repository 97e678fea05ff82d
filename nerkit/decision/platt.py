"""Fitting the line of Platt scaling, with a prior that carries it where the data is scarce."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Line = tuple[float, float]
"""The slope and the intercept that turn raw log odds into calibrated ones."""

# The correlation between the outcomes of two candidates in one document, which often repeats its mentions.
_WITHIN_A_DOCUMENT = 0.03
# The order of the scores must survive their rounding, even where it says nothing.
_LEAST_SLOPE = 0.01


class Prior(NamedTuple):
    """Independent normal beliefs about the logarithm of a line's slope, and about its height at one place.

    Attributes:
        line: The likeliest line.
        pivot: The raw log odds at which the height is best known.
        log_slope_deviation: The standard deviation of the first belief.
        height_deviation: That of the second.
        odds: How likely this prior is to be the right one, against others that are tried with it.
    """

    line: Line
    pivot: float
    log_slope_deviation: float
    height_deviation: float
    odds: float = 1.0


ANY_SOURCE = Prior((0.8, -0.2), pivot=0, log_slope_deviation=0.7, height_deviation=0.7)
"""All that is known of a source beforehand: its scores are more often too sure than too unsure."""

MEMORIZED = Prior((0.25, -0.8), pivot=5, log_slope_deviation=0.15, height_deviation=0.2, odds=10)
"""A network that has learned its data by heart is far too sure on new text, and by much the same amount.

After 40 epochs on 5,000 words, the slope was from 0.2 to 0.3 on the validation splits of five corpora.
"""


def prior_near(line: Line) -> Prior:
    """The belief about some of a source's candidates, once the line of others like them is known."""
    return Prior(line, pivot=2, log_slope_deviation=0.3, height_deviation=0.5)


def fit_line(log_odds: np.ndarray, right: np.ndarray, documents: np.ndarray, priors: Sequence[Prior]) -> Line:
    """The most probable line, under whichever of the priors the outcomes fit best.

    Args:
        log_odds: (candidates,) those of the raw scores.
        right: (candidates,) whether each is right.
        documents: (candidates,) the number of each one's document.
        priors: One or more.
    """
    # Imported here, since it takes a while and a model that only predicts has no need of it.
    from scipy.optimize import minimize
    from scipy.special import expit

    per_document = np.bincount(documents)
    neighbours = (per_document**2).sum() / max(len(documents), 1) - 1
    weight = 1 / (1 + _WITHIN_A_DOCUMENT * max(neighbours, 0))

    if len(log_odds) > 1 and np.ptp(log_odds) == 0:
        # Scores that are all alike, as a list's are, say nothing of a slope, and no prior is about them.
        precision = (weight * right.sum() + 1) / (weight * len(right) + 2)
        slope = MEMORIZED.line[0]
        return slope, round(math.log(precision / (1 - precision)) - slope * float(log_odds[0]), 4)

    def loss(point: np.ndarray, prior: Prior) -> tuple[float, np.ndarray]:
        """The negative log posterior of a log slope and a height, and its gradient."""
        slope, height = math.exp(point[0]), point[1]
        from_pivot = log_odds - prior.pivot  # (candidates,)
        calibrated = slope * from_pivot + height  # (candidates,)
        of_data = (np.logaddexp(0, calibrated) - right * calibrated).sum()
        errors = expit(calibrated) - right  # (candidates,)
        data_gradient = np.array([slope * errors @ from_pivot, errors.sum()])
        deviations = np.array([prior.log_slope_deviation, prior.height_deviation])
        distances = (point - _centre(prior)) / deviations  # (2,)
        of_prior = (distances**2 / 2 + np.log(deviations)).sum() - math.log(prior.odds)
        return weight * of_data + of_prior, weight * data_gradient + distances / deviations

    bounds = [(math.log(_LEAST_SLOPE), -math.log(_LEAST_SLOPE)), (None, None)]
    fits = [(minimize(loss, _centre(prior), (prior,), jac=True, bounds=bounds), prior) for prior in priors]
    best, prior = min(fits, key=lambda pair: pair[0].fun)
    slope, height = math.exp(best.x[0]), float(best.x[1])
    return round(slope, 4), round(height - slope * prior.pivot, 4)


def _centre(prior: Prior) -> np.ndarray:
    slope, intercept = prior.line
    return np.array([math.log(slope), slope * prior.pivot + intercept])
