"""Finding the lowest threshold at which the precision of one label is shown to reach a target.

At each of fifty thresholds, an exact binomial test asks whether the precision is above the target. Errors
that go together within documents make the entities count for fewer (Korn and Graubard, 1998).

To take any threshold that passes would be to try fifty times. So they are tested from the highest down, and
a failure ends the run of tests. A run may begin at four places, which share the 5% risk, and a test that
passes hands its risk on to the next (the fallback procedure of Wiens, 2003). That keeps the whole risk at 5%.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtri, stdtrit

RISK = 0.05
"""The chance that a promise is made and is false."""

FEWEST_DOCUMENTS = 20
"""Fewer documents too often miss a whole kind of document on which the model fails."""

_STEPS = 50
# From the share of the entities at which a run of tests begins, to its part of the risk.
_STARTS = {1 / 16: 0.1, 1 / 4: 0.7, 1 / 2: 0.1, 1: 0.1}
# A run begins no earlier than where the target allows so many errors. Before that, one error would end it.
_ERRORS_ALLOWED_AT_A_START = 7
_MULTIPLES = (1.25, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100, 200, 400)


@dataclass(frozen=True)
class Cuts:
    """What each threshold accepts, from the highest threshold down. Each array has the shape (thresholds,).

    Attributes:
        thresholds: The lowest score that is accepted.
        accepted: The number of entities that reach it.
        precision: The share of those that are right.
        documents: The number of documents that hold them.
        design_effect: How many of those entities tell as much as one independent entity.
    """

    thresholds: np.ndarray
    accepted: np.ndarray
    precision: np.ndarray
    documents: np.ndarray
    design_effect: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, right: np.ndarray, documents: np.ndarray) -> "Cuts":
        """The cuts of one or more entities, given their scores, rightness and numbers of their documents."""
        shares = np.linspace(1, 0, _STEPS + 1)[1:]
        thresholds = np.unique(np.quantile(scores, shares, method="lower"))[::-1]
        correlation = _correlation_within_documents(right, documents)
        rows = []
        for threshold in thresholds:
            is_accepted = scores >= threshold
            sizes = np.bincount(documents[is_accepted])  # (documents,)
            rights = np.bincount(documents[is_accepted], right[is_accepted])  # (documents,)
            count, document_count = sizes.sum(), np.count_nonzero(sizes)
            precision = rights.sum() / count
            # Each of the two estimates misses what the other sees: the first needs errors among the
            # accepted entities, and the second takes all errors to go together alike.
            observed = 1.0
            if 0 < precision < 1 and document_count > 1:
                variance = ((rights - precision * sizes) ** 2).sum() * document_count / (document_count - 1)
                observed = variance / (count * precision * (1 - precision))
            expected = 1 + correlation * ((sizes**2).sum() / count - 1)
            rows.append((count, precision, document_count, max(observed, expected)))
        return cls(thresholds, *np.array(rows).T)

    def lowest_passing(self, target: float, times: float = 1) -> int | None:
        """The position of the lowest threshold that passes, with the data as it is or ``times`` as large."""
        accepted, documents = times * self.accepted, times * self.documents
        # A design effect that is estimated from few documents is itself uncertain.
        for_few_documents = (ndtri(1 - RISK) / stdtrit(np.maximum(documents - 1, 1), 1 - RISK)) ** 2
        effective = accepted / self.design_effect * for_few_documents
        right = self.precision * effective
        p_values = np.where(
            (documents >= FEWEST_DOCUMENTS) & (right > 0), betainc(right, effective - right + 1, target), 1
        )

        fresh_risk = np.zeros(len(accepted))
        for share, part in _STARTS.items():
            count = max(share * accepted[-1], _ERRORS_ALLOWED_AT_A_START / (1 - target))
            start = max(np.searchsorted(accepted, count), np.searchsorted(documents, FEWEST_DOCUMENTS))
            fresh_risk[min(start, len(accepted) - 1)] += part * RISK
        lowest, risk = None, 0.0
        for position, p_value in enumerate(p_values):
            risk += fresh_risk[position]
            if p_value < risk:
                lowest = position
            else:
                risk = 0.0
        return lowest

    def times_needed(self, target: float) -> float | None:
        """About how many times as much data like this would pass, or None if no likely amount would."""
        return next((times for times in _MULTIPLES if self.lowest_passing(target, times) is not None), None)


def fewest_entities(target: float) -> int:
    """How many entities it takes to pass if all are right, and each is in a document of its own."""
    count = max(math.ceil(math.log(RISK) / math.log(target)), FEWEST_DOCUMENTS)
    one_right = Cuts(*np.ones((5, 1)))
    while one_right.lowest_passing(target, times=count) is None:
        count += 1
    return count


def _correlation_within_documents(right: np.ndarray, documents: np.ndarray) -> float:
    """The correlation between the rightness of two entities in one document, from 0 to 1."""
    sizes = np.bincount(documents)  # (documents,)
    deviations = right - right.mean()  # (entities,)
    products = (np.bincount(documents, deviations) ** 2).sum() - (deviations**2).sum()
    possible = (sizes * (sizes - 1)).sum() * deviations.var()
    measured = products / possible if possible else 0.0
    # Until some errors have been seen, nothing shows that they do not come by whole documents.
    doubt = 1 / (1 + np.count_nonzero(right == 0)) ** 2
    return float(np.clip(measured, doubt, 1))
