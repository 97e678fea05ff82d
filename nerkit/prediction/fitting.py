"""Fitting a predictor's decision to validation data, for an epoch of training and for a built model alike."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from nerkit.data.document import Document
from nerkit.decision.candidates import Candidates
from nerkit.decision.decision import Decision
from nerkit.decision.fitting import Fitting, fit_decision, fitting_floor
from nerkit.metrics.scoring import score_documents
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.progress import counted


class Validated(NamedTuple):
    """A decision, its exact-match scores on the gold, and the candidates of each gold document."""

    decision: Decision
    scores: dict[str, Any]
    candidates: list[Candidates]


def validate(
    predictor: Predictor,
    gold: Sequence[Document],
    how: Fitting | None,
    *,
    labels: Collection[str] | None = None,
    collect: Callable[[float], list[Candidates]] | None = None,
) -> Validated:
    """Score a predictor on the gold, with its own decision or with one that is fitted there.

    Args:
        predictor: Its selector stays, whether or not the rest of its decision is fitted.
        gold: The validation documents.
        how: How to fit the decision, or None to keep the predictor's own.
        labels: Fit only to the candidates with these labels. By default, to all.
        collect: Gives the gold's candidates down to a floor, where several processes share that work.
    """

    def collect_here(floor: float) -> list[Candidates]:
        return [found for _, found in predictor.candidates(counted(gold, "Predicting"), floor)]

    collect = collect or collect_here
    decision = predictor.decision
    floor = fitting_floor(decision.selector) if how else decision.floor()
    candidates = collect(floor)
    if how:
        judged = [
            replace(own, found=[c for c in own.found if labels is None or c.label in labels])
            for own in candidates
        ]
        decision = fit_decision(decision.selector, gold, judged, how)
        if decision.floor() < floor:
            # The threshold of discontinuous entities may admit candidates that were not collected.
            candidates = collect(decision.floor())
    pairs = zip(gold, map(decision, gold, candidates), strict=True)
    return Validated(decision, score_documents(pairs, []), candidates)
