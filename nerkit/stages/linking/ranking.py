"""From the evidence for each candidate to the chance that it is right: a softmax over weighted sums."""

from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

# ``benchmarks/accuracy/linking.py --weights`` fits these to articles and abstracts in biomedicine.
DEFAULT_WEIGHTS = {
    "spelling": 0.0,
    "meaning": 3.8,
    "same_words": 2.0,
    "same_name": 1.6,
    "same_as_written": 0.7,
    "overruled": -6.0,
    "uses_of_name": 0.0,
    "words_of_name": -1.4,
    "worst_word_of_mention": 1.9,
    "stems_of_name_covered": 1.6,
    "no_other_words": -1.7,
    "meaning_of_concept": 4.7,
    "preferred_name": 0.9,
    "related_name": 0.1,
    "annotated": -0.2,
    "in_document": 0.8,
    "topic": 3.3,
    "candidate": -6.8,
}
EVIDENCE = tuple(DEFAULT_WEIGHTS)
"""The kinds of evidence, in the order of the arrays' last axis. ``candidate`` is 1 for each, so its
weight sets them all against the chance that none is right."""

# A candidate is overruled where the annotations give the mention's text another concept. They should prevail,
# and they disagree with a terminology too seldom for that to be fitted. Nor may a fit prefer a name for being
# spelled less like the mention, or for being used less.
_BOUNDS = {"overruled": (-6.0, -6.0), "spelling": (0.0, None), "uses_of_name": (0.0, None)}
# How strongly the weights are held to the default ones, so that a few mentions move them little.
_PRIOR = 1.0
# Below the first, a link is wrong twenty times for each time that it is right. Above the last, it is likely.
_THRESHOLDS = np.arange(1, 11) / 20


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
    """The weight of each kind of evidence, and the lowest chance at which a concept is given."""

    weights: dict[str, float] = field(default_factory=DEFAULT_WEIGHTS.copy)
    threshold: float = float(_THRESHOLDS[0])

    def chances(self, evidence: np.ndarray) -> np.ndarray:
        """(mentions, candidates) What a row lacks of 1 is the chance that no candidate is right."""
        return _chances(evidence, np.array([self.weights[kind] for kind in EVIDENCE]))[:, :-1]

    @classmethod
    def fitted(cls, examples: Examples) -> "Ranking":
        """The likeliest weights, and the threshold that gives the most right answers."""
        ranking = cls(fit_weights(examples, DEFAULT_WEIGHTS, _PRIOR))
        chances = ranking.chances(examples.evidence)
        best_is_right = examples.is_right[np.arange(len(chances)), chances.argmax(axis=1)]
        is_linked = chances.max(axis=1) >= _THRESHOLDS[:, None]  # (thresholds, mentions)
        right_answers = np.where(is_linked, best_is_right, examples.is_unlinkable).sum(axis=1)
        return cls(ranking.weights, float(_THRESHOLDS[right_answers.argmax()]))


def fit_weights(examples: Examples, start: dict[str, float], prior: float) -> dict[str, float]:
    """Maximize the chance of the right answers, less ``prior`` times the squared distance from ``start``."""
    evidence = examples.evidence.astype(np.float64)
    can_win = examples.is_right & (evidence[:, :, EVIDENCE.index("overruled")] == 0)
    is_right = np.column_stack([can_win, ~can_win.any(axis=1)])
    start_weights = np.array([start[kind] for kind in EVIDENCE])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances = _chances(evidence, weights)  # (mentions, candidates + 1)
        right = np.where(is_right, chances + 1e-30, 0)
        errors = chances - right / right.sum(axis=1, keepdims=True)
        moved = weights - start_weights
        loss = -np.log(right.sum(axis=1)).sum() + prior * moved @ moved
        return loss, np.einsum("mc,mce->e", errors[:, :-1], evidence) + 2 * prior * moved

    bounds = [_BOUNDS.get(kind, (None, None)) for kind in EVIDENCE]
    weights = minimize(loss_and_gradient, start_weights, jac=True, bounds=bounds, method="L-BFGS-B").x
    return dict(zip(EVIDENCE, weights.round(4).tolist(), strict=True))


def _chances(evidence: np.ndarray, weights: np.ndarray) -> np.ndarray:
    is_candidate = evidence[:, :, EVIDENCE.index("candidate")] > 0
    logits = np.where(is_candidate, (evidence * weights).sum(axis=2), -np.inf)
    return softmax(np.column_stack([logits, np.zeros(len(logits))]), axis=1)
