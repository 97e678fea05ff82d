from typing import Any

from overrides import override

from nerkit.data.document import Document, Entity, Span
from nerkit.metrics.base import Metric
from nerkit.metrics.counts import Counts, count_slices, ratio


def detected_part(trace: dict[str, Any]) -> str:
    """The part of an entity that the detector behind a trace's proposals looks for."""
    if "outer_spans" in trace:
        return "outer span"
    return "last fragment" if "backward_nodes" in trace else "first fragment"


def detected_span(entity: Entity, trace: dict[str, Any]) -> Span:
    """Where that part of this entity is."""
    parts = {
        "outer span": (entity.start, entity.end),
        "first fragment": entity.fragments[0],
        "last fragment": entity.fragments[-1],
    }
    return parts[detected_part(trace)]


def proposed_spans(trace: dict[str, Any]) -> set[Span]:
    """Where the proposals were before they moved."""
    return {(start, end) for start, end, _, _ in trace.get("proposals", ())}


@Metric.register("proposals")
class Proposals(Metric):
    """How many spans boundary regression proposes, how much gold they reach, and how it does on the rest.

    It needs the model's trace, and reports nothing for a model that proposes no spans.
    """

    needs_trace = True

    def __init__(self) -> None:
        self._gold = self._before = self._after = self._either = self._proposals = self._spans = 0
        self._unproposed = Counts()

    @override
    def update(self, gold: Document, predicted: Document) -> None:
        if not isinstance(trace := predicted.meta.get("trace"), dict):
            return
        proposed = proposed_spans(trace)
        moved = {(start, end) for _, _, start, end in trace.get("proposals", ())}
        self._proposals += len(proposed)
        self._spans += trace.get("spans", 0)
        for entity in gold.entities or ():
            self._gold += 1
            span = detected_span(entity, trace)
            self._before += span in proposed
            self._after += span in moved
            self._either += span in proposed or span in moved
        counts = count_slices(
            gold, predicted, lambda e: [] if detected_span(e, trace) in proposed else ["unproposed"]
        )
        self._unproposed += counts.get("unproposed", Counts())

    @override
    def compute(self) -> dict[str, Any]:
        if not self._proposals:
            return {}
        return {
            "proposals": {
                "recall_before_moving": ratio(self._before, self._gold),
                "recall_after_moving": ratio(self._after, self._gold),
                "recall_before_or_after": ratio(self._either, self._gold),
                "count": self._proposals,
                "exhaustive": self._spans,
                "share_of_exhaustive": ratio(self._proposals, self._spans),
                "unproposed": self._unproposed.scores(),
            }
        }
