"""A decoder that finds where an entity starts and ends, and only then which words between are not its own.

An entity's *outer span* runs from its first word to its last, over any gaps. As in object detection, which
finds a box and then a mask inside it, there are two steps:

1. One detector finds continuous entities and, under a second set of labels, the outer spans of discontinuous
   ones.
2. Inside each of those outer spans, every word *points* twice (``pointers.py``): to where a fragment that
   starts with it would end, and to where the next fragment would start if one ended with it. The outer span
   also gets a *count*, of the entities that it holds.

Following the pointers from the first word to the last gives an entity's fragments (``outer_spans.py``).
Neither step has a recurrence, and the second runs once, whatever the number of gaps. In training, it reads
the gold outer spans, and ``targets.py`` says where their words should point.

Shapes:
    sentences, tokens: The sentences in the batch, and the length of the longest.
    outer: The outer spans of discontinuous entities, over all sentences.
    width: The words in the widest of those. Inside an outer span, words are counted from its first.
    labels: The model's labels. The detector has twice as many (``numbering.py``).
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.config import Lazy, NonNegative, Positive, Rate
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.chains import AMBIGUOUS
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.detections import Cap, as_graph_outputs, missed_widths, record_proposals
from nerkit.modules.decoders.gaps.exported import POINTER_GRAPH
from nerkit.modules.decoders.gaps.numbering import CONTINUOUS, OUTER, join
from nerkit.modules.decoders.gaps.outer_spans import add_with_gaps
from nerkit.modules.decoders.gaps.pointers import GapPointers, PointerGraph
from nerkit.modules.decoders.gaps.targets import GapTargets, gap_targets, group_by_outer_span, pointers_of
from nerkit.modules.decoders.gold import annotated_in
from nerkit.modules.layers.spans import Rows, Spans
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.layers.transfer import to_device
from nerkit.modules.span_detectors.base import SpanDetector
from nerkit.text.sentence import TokenEntity

# About one entity in ten is discontinuous, in the corpora that have any. The detector's first biases say so.
_DISCONTINUOUS_SHARE = 0.1


@Decoder.register("gaps")
class GapDecoder(Decoder, Traceable):
    """Finds each entity's outer span, and then places any number of gaps inside it.

    A discontinuous entity's score is that of its outer span, times the probability of its gaps. Several
    entities may have the same outer span.

    Args:
        detector: Finds continuous entities, and the outer spans of discontinuous ones.
        hidden: The size of a word's vector inside an outer span.
        dropout: The dropout rate on those vectors.
        gap_weight: The weight of the gaps' loss beside the detector's.
        max_spans: The most spans of both kinds in one sentence, or in one window of a long sentence.
        max_outer_spans: The most of those in which gaps are placed.
    """

    def __init__(
        self,
        input_dim: int,
        vocabulary: Vocabulary,
        detector: Lazy[SpanDetector] = Lazy("biaffine"),
        hidden: Positive = 128,
        dropout: Rate = 0.1,
        gap_weight: NonNegative = 1.0,
        max_spans: Positive = 512,
        max_outer_spans: Positive = 128,
    ) -> None:
        super().__init__()
        self.labels = vocabulary.labels
        self.gap_weight = gap_weight
        self.cap = Cap("max_spans", max_spans)
        self.outer_cap = Cap("max_outer_spans", max_outer_spans)
        both_kinds = replace(
            vocabulary,
            labels=[name for label in self.labels for name in (label, f"{label}, outer span")],
            density=[share * own for own in vocabulary.density for share in (1, _DISCONTINUOUS_SHARE)],
        )
        self.detector = detector.build(input_dim=input_dim, vocabulary=both_kinds)
        self.pointers = GapPointers(input_dim, hidden, len(self.labels), dropout)

    @property
    def supports_soft_targets(self) -> bool:
        return self.detector.supports_soft_targets

    @override
    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        detections = self.detector(Rows(states, mask), floor, self.cap.most + 1, trace)
        decoded = [Decoded() for _ in range(len(states))]
        record_proposals(detections, decoded)
        spans = self.cap.list_best(detections.spans)
        add_with_gaps(spans, partial(self._point, states), self.outer_cap, self.labels, floor, trace, decoded)
        return decoded

    @override
    def graph_outputs(self, states: Tensor, mask: Tensor, floor: float | Tensor) -> dict[str, Tensor]:
        return as_graph_outputs(self.detector.detect_all(Rows(states, mask), floor))

    @override
    def further_graphs(self) -> dict[str, tuple[nn.Module, list[dict[str, Tensor]]]]:
        graph = PointerGraph(self.pointers)
        return {POINTER_GRAPH: (graph, graph.examples())}

    @override
    def exported_config(self, longest: int) -> dict[str, Any]:
        return {
            "type": "gaps",
            "max_spans": self.cap.most,
            "max_outer_spans": self.outer_cap.most,
            "missed_widths": missed_widths(self.detector, longest),
        }

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        targets = gap_targets(gold, self.labels)
        annotated = annotated_in(gold)
        if annotated is not None:
            annotated = annotated.repeat_interleave(2, dim=2)  # (sentences, tokens, 2 * labels)
        rows = Rows(states, mask, annotated=annotated)
        loss = self.detector.loss(rows, Spans.of(targets.spans, states.device, targets.scores))
        if targets.outer_spans:
            loss = loss + self.gap_weight * self._gap_loss(states, targets)
        return loss

    @override
    def log_probabilities(
        self, states: Tensor, mask: Tensor, entities: Sequence[tuple[int, TokenEntity]]
    ) -> Tensor:
        device = states.device
        spans = []
        outer_spans: list[tuple[int, int, int, int]] = []
        pointers = []  # Each is (entity's index, outer span's index, kind, from word, to word).
        for index, (sentence, entity) in enumerate(entities):
            label = self.labels.index(entity.label)
            has_gaps = len(entity.fragments) > 1
            spans.append((sentence, entity.start, entity.end, join(label, OUTER if has_gaps else CONTINUOUS)))
            if has_gaps:
                pointers += [(index, len(outer_spans), *pointer) for pointer in pointers_of(entity)]
                outer_spans.append((sentence, entity.start, entity.end, label))
        of_spans = self.detector.log_probabilities(Rows(states, mask), Spans.of(spans, device))  # (entities,)
        if not outer_spans:
            return of_spans
        width = max(end - start for _, start, end, _ in outer_spans)
        of_pointers, _ = self.pointers(states, Spans.of(outer_spans, device), width)
        owner, outer, kind, source, destination = to_device(pointers, device).unbind(1)  # (pointers,) each
        return of_spans.index_add(0, owner, of_pointers[outer, kind, source, destination])

    @override
    def out_of_reach(self, entities: Sequence[TokenEntity]) -> Mapping[TokenEntity, str]:
        learned = {entity for group in group_by_outer_span(entities).values() for entity in group}
        reasons = {}
        for entity in entities:
            if not self.detector.reaches(entity.end - entity.start):
                reasons[entity] = "of a width that is never proposed"
            elif len(entity.fragments) > 1 and entity not in learned:
                reasons[entity] = AMBIGUOUS
        return reasons

    def _gap_loss(self, states: Tensor, targets: GapTargets) -> Tensor:
        """The cross-entropy of the gold pointers, and the Poisson loss of the counts."""
        device = states.device
        width = max(end - start for _, start, end, _ in targets.outer_spans)
        log_probabilities, log_further = self.pointers(states, Spans.of(targets.outer_spans, device), width)
        outer, kind, source, destination = to_device(targets.pointers, device).unbind(1)  # (pointers,) each
        weights = to_device(targets.pointer_weights, device, torch.float32)
        pointer_loss = -(weights * log_probabilities[outer, kind, source, destination]).sum()

        further = to_device(targets.counts, device, torch.float32) - 1  # (outer,)
        count_losses = functional.poisson_nll_loss(log_further, further, reduction="none")
        return pointer_loss + (to_device(targets.outer_scores, device, torch.float32) * count_losses).sum()

    def _point(
        self, states: Tensor, outer_spans: list[tuple[int, int, int, int]], width: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Given the token states, this is a `Point`."""
        log_probabilities, log_further = self.pointers(states, Spans.of(outer_spans, states.device), width)
        # Both go to the host in one transfer, as (outer, 1 + 2 * width * width).
        joined = torch.cat([log_further[:, None], log_probabilities.flatten(1)], 1).exp().cpu().numpy()
        return joined[:, 1:].reshape(log_probabilities.shape), 1 + joined[:, 0]
