from collections.abc import Mapping, Sequence
from typing import Any

from overrides import override
from torch import Tensor

from nerkit.config import Lazy, Positive
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.detections import Cap, as_graph_outputs, missed_widths, record_proposals
from nerkit.modules.decoders.gold import annotated_in
from nerkit.modules.decoders.listed_spans import add_entities
from nerkit.modules.layers.spans import Rows, Spans
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.span_detectors.base import SpanDetector
from nerkit.text.sentence import TokenEntity


@Decoder.register("spans")
class SpanDecoder(Decoder, Traceable):
    """Runs one detector once. It finds nested and overlapping entities, but no discontinuous ones.

    Args:
        detector: Finds the spans.
        max_spans: The most candidates in one sentence, or in one window of a long sentence.
    """

    def __init__(
        self,
        input_dim: int,
        vocabulary: Vocabulary,
        detector: Lazy[SpanDetector] = Lazy("boundary_regression"),
        max_spans: Positive = 512,
    ) -> None:
        super().__init__()
        self.detector = detector.build(input_dim=input_dim, vocabulary=vocabulary)
        self.labels = vocabulary.labels
        self.cap = Cap("max_spans", max_spans)

    @property
    def supports_soft_targets(self) -> bool:
        return self.detector.supports_soft_targets

    @override
    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        detections = self.detector(Rows(states, mask), floor, self.cap.most + 1, trace)
        decoded = [Decoded() for _ in range(len(states))]
        add_entities(self.cap.list_best(detections.spans), self.labels, decoded)
        record_proposals(detections, decoded)
        return decoded

    @override
    def graph_outputs(self, states: Tensor, mask: Tensor, floor: float | Tensor) -> dict[str, Tensor]:
        return as_graph_outputs(self.detector.detect_all(Rows(states, mask), floor))

    @override
    def exported_config(self, longest: int) -> dict[str, Any]:
        missed = missed_widths(self.detector, longest)
        return {"type": "spans", "max_spans": self.cap.most, "missed_widths": missed}

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        places = []
        scores = []
        for sentence, entities in enumerate(gold):
            for entity in entities:
                if len(entity.fragments) == 1 and entity.score > 0:
                    places.append((sentence, entity.start, entity.end, self.labels.index(entity.label)))
                    scores.append(entity.score)
        rows = Rows(states, mask, annotated=annotated_in(gold))
        return self.detector.loss(rows, Spans.of(places, states.device, scores))

    @override
    def log_probabilities(
        self, states: Tensor, mask: Tensor, entities: Sequence[tuple[int, TokenEntity]]
    ) -> Tensor:
        places = [(row, own.start, own.end, self.labels.index(own.label)) for row, own in entities]
        return self.detector.log_probabilities(Rows(states, mask), Spans.of(places, states.device))

    @override
    def out_of_reach(self, entities: Sequence[TokenEntity]) -> Mapping[TokenEntity, str]:
        reasons = {}
        for entity in entities:
            if len(entity.fragments) > 1:
                reasons[entity] = "discontinuous"
            elif not self.detector.reaches(entity.end - entity.start):
                reasons[entity] = "of a width that is never proposed"
        return reasons
