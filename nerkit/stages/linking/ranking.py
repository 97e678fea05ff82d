"""From the evidence for each candidate to their order, and to the chance that the first is right."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

# ``benchmarks/accuracy/linking.py --weights`` fits these two to articles and abstracts in biomedicine.
DEFAULT_WEIGHTS = {
    "spelling": 0.9,  # The tf-idf cosine of the mention and the concept's nearest name.
    "meaning": 4.9,  # The same with the learned vectors.
    "same_words": 1.5,  # A name has the mention's words, in any order.
    "same_name": 2.3,  # It has them in the same order, and is no merely related name.
    "same_letters": 0.4,  # It has the mention's case and punctuation too.
    "same_as_written": 0.2,  # A name is the mention before its abbreviations are written out.
    "uses_of_name": 1.2,  # The log of 1 + the annotated documents that link this text to the concept.
    "words_of_name": -1.5,  # The log of the number of words in the nearest name.
    "worst_word_of_mention": 2.8,  # The lowest cosine of a mention's word with its best partner in that name.
    "stems_of_name_covered": 1.6,  # The share of the name whose stems the mention has.
    "no_other_words": -1.7,  # The mention has every word of the name.
    "meaning_of_concept": 5.0,  # The cosine with the mean of all the concept's names.
    "preferred_name": 0.5,  # The nearest name is the concept's first.
    "related_name": 0.0,  # It is a related synonym or a definition.
    "annotated": 0.5,  # Some annotated mention has the concept.
    "in_document": 1.0,  # Another mention in the document is a name of the concept.
    "topic": 3.8,  # The concept's nearness to those that the document's other mentions name.
}
DEFAULT_CALIBRATION = {
    "bias": -4.1,
    "lead": 0.2,
    "meaning": 0.7,
    "same_words": 0.6,
    "worst_word_of_mention": 1.8,
    "meaning_of_concept": 3.1,
    "stems_of_name_covered": 0.5,
    "may_be_missing": -1.7,
    "uses_of_name": 0.6,
}

EVIDENCE = (*DEFAULT_WEIGHTS, "may_be_missing", "is_overruled", "is_candidate")
"""The kinds of evidence, in the order of the arrays' last axis. The last three have no weight to fit."""
_WEIGHTED = slice(len(DEFAULT_WEIGHTS))
_IS_OVERRULED, _IS_CANDIDATE = EVIDENCE.index("is_overruled"), EVIDENCE.index("is_candidate")

# Where the annotations give the mention's text another concept, a candidate loses this much. They should
# prevail, and they disagree with a terminology too seldom for that to be fitted.
_OVERRULED = 6.0
_GREATEST_LEAD = 5.0
# How strongly a fit is held to the defaults, so that a few mentions move them little.
_PRIOR = 1.0
# Below the first, a link is wrong nine times for each time that it is right. Above the last, it is likely.
_THRESHOLDS = np.arange(2, 11) / 20


@dataclass
class Examples:
    """Annotated mentions that the index has not learned.

    Attributes:
        evidence: (mentions, candidates, evidence)
        is_right: (mentions, candidates)
        is_unlinkable: (mentions,) Whether the mention has no concept, or none that the index has.
    """

    evidence: np.ndarray
    is_right: np.ndarray
    is_unlinkable: np.ndarray


@dataclass
class Ranking:
    """How a mention's candidates are judged.

    Attributes:
        weights: Candidates are ordered by the sum of their evidence with these weights.
        calibration: The weights of a logistic regression, which gives the chance that the first is right. It
            reads the first's evidence, and its ``lead``, the log of its odds against all the others.
        threshold: The lowest chance at which a concept is given.
    """

    weights: dict[str, float] = field(default_factory=DEFAULT_WEIGHTS.copy)
    calibration: dict[str, float] = field(default_factory=DEFAULT_CALIBRATION.copy)
    threshold: float = 0.2

    def judge(self, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(mentions, candidates) The candidates' order, and (mentions,) the chance of the first."""
        order, inputs = self._order_and_inputs(evidence)
        return order, expit((inputs * list(self.calibration.values())).sum(axis=1))

    def fitted(self, examples: Examples, prior: float = _PRIOR) -> "Ranking":
        """The likeliest weights near these, with a calibration and a threshold for them."""
        return replace(self, weights=_fit_weights(examples, self.weights, prior)).calibrated(examples, prior)

    def calibrated(self, examples: Examples, prior: float) -> "Ranking":
        """The likeliest calibration near this one, and the threshold that gives the most right answers."""
        ranking = replace(self)
        order, inputs = ranking._order_and_inputs(examples.evidence)
        first_is_right = examples.is_right[np.arange(len(order)), order[:, 0]]
        ranking.calibration = _fit_calibration(inputs, first_is_right, self.calibration, prior)
        is_linked = ranking.judge(examples.evidence)[1] >= _THRESHOLDS[:, None]  # (thresholds, mentions)
        right_answers = np.where(is_linked, first_is_right, examples.is_unlinkable).sum(axis=1)
        # Validation often has no mention that tells two thresholds apart.
        best = _THRESHOLDS[right_answers == right_answers.max()]
        ranking.threshold = float(best[np.abs(best - self.threshold).argmin()])
        return ranking

    def _order_and_inputs(self, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The candidates' order, and (mentions, inputs) what the calibration reads."""
        logits = _logits(evidence, np.array([self.weights[kind] for kind in DEFAULT_WEIGHTS]))
        order = np.argsort(-logits, axis=1, kind="stable")
        shares = np.take_along_axis(softmax(logits, axis=1), order, axis=1)
        lead = np.log(shares[:, 0]) - np.log(shares[:, 1:].sum(axis=1) + np.exp(-_GREATEST_LEAD))
        of_first = dict(zip(EVIDENCE, evidence[np.arange(len(order)), order[:, 0]].T, strict=True))
        of_first |= {"bias": np.ones(len(order)), "lead": lead}
        return order, np.column_stack([of_first[kind] for kind in self.calibration])


def _logits(evidence: np.ndarray, weights: np.ndarray) -> np.ndarray:
    is_overruled, is_candidate = evidence[:, :, _IS_OVERRULED], evidence[:, :, _IS_CANDIDATE] > 0
    sums = (evidence[:, :, _WEIGHTED] * weights).sum(axis=2) - _OVERRULED * is_overruled
    return np.where(is_candidate, sums, -np.inf)


def _fit_weights(examples: Examples, start: dict[str, float], prior: float) -> dict[str, float]:
    """Maximize the share that a softmax gives the right candidates, where one of those can win."""
    can_win = examples.is_right & (examples.evidence[:, :, _IS_OVERRULED] == 0)
    evidence, can_win = examples.evidence[can_win.any(axis=1)], can_win[can_win.any(axis=1)]

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_shares = log_softmax(_logits(evidence, weights), axis=1)  # (mentions, candidates)
        of_right = np.where(can_win, log_shares, -np.inf)
        errors = np.exp(log_shares) - softmax(of_right, axis=1)
        loss = -np.logaddexp.reduce(of_right, axis=1).sum()
        return loss, np.einsum("mc,mce->e", errors, evidence[:, :, _WEIGHTED])

    return _minimize_near(loss_and_gradient, start, prior)


def _fit_calibration(
    inputs: np.ndarray, is_right: np.ndarray, start: dict[str, float], prior: float
) -> dict[str, float]:
    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ weights
        return (np.logaddexp(0, logits) - is_right * logits).sum(), (expit(logits) - is_right) @ inputs

    return _minimize_near(loss_and_gradient, start, prior)


def _minimize_near(
    loss_and_gradient: Callable[[np.ndarray], tuple[float, np.ndarray]], start: dict[str, float], prior: float
) -> dict[str, float]:
    """Minimize the loss plus ``prior`` times the weights' squared distance from ``start``."""
    start_weights = np.array(list(start.values()))

    def with_prior(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = loss_and_gradient(weights)
        moved = weights - start_weights
        return loss + prior * moved @ moved, gradient + 2 * prior * moved

    weights = minimize(with_prior, start_weights, jac=True, method="L-BFGS-B").x
    return dict(zip(start, weights.round(4).tolist(), strict=True))
