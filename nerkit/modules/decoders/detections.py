"""What the decoders that hold a span detector do with its detections."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.listed_spans import ListedCap, ListedSpan, SpanArrays, add_proposals
from nerkit.modules.layers.spans import Spans, best_in_groups
from nerkit.modules.layers.transfer import to_arrays
from nerkit.modules.span_detectors.base import Detections, SpanDetector


class Cap(ListedCap):
    """A limit on the candidates of one sentence, for spans that are still on the device.

    Ask a detector for one more than ``most``, or the cap cannot tell that there were more.
    """

    def keep_best(self, spans: Spans, sentence: Tensor) -> Spans:
        """The best spans of each sentence, by sentence and then from the highest score down.

        Args:
            spans: Scored candidates.
            sentence: (spans,), the sentence that each is in.
        """
        assert spans.score is not None
        kept = spans[best_in_groups(sentence, spans.score, self.most)]
        if len(kept) < len(spans):
            self._warn()
        return kept

    def list_best(self, spans: Spans) -> list[ListedSpan]:
        """Bring the spans that are within the limit to the host, given that their rows are sentences."""
        if len(spans) > self.most:
            spans = self.keep_best(spans, sentence=spans.row)
        return spans.tolist()  # Host sync.


def to_host(spans: Spans, *others: Tensor) -> tuple[Any, ...]:
    """Scored, labelled spans as `SpanArrays`, and then any other tensors as arrays, in one transfer."""
    found = as_graph_outputs(Detections(spans))
    places, scores, *arrays = to_arrays([found["spans"], found["scores"], *others])  # Host sync.
    return SpanArrays(places, scores), *arrays


def record_proposals(detections: Detections, decoded: Sequence[Decoded]) -> None:
    """Add a detector's trace, if it has one, to the results of the sentences that were its rows."""
    if (boxes := _boxes(detections)) is not None:
        add_proposals(boxes.tolist(), decoded)  # Host sync.


def as_graph_outputs(detections: Detections) -> dict[str, Tensor]:
    """What a standalone export's graph gives for a detector.

    That is ``spans``, (found, 4), with a sentence, start, end and label in each row, their ``scores``,
    (found,), and if the detector has any, the ``proposals`` that `add_proposals` reads.
    """
    found = detections.spans
    assert found.label is not None and found.score is not None
    outputs = {
        "spans": torch.stack([found.row, found.start, found.end, found.label], 1),
        "scores": found.score,
    }
    boxes = _boxes(detections)
    return outputs if boxes is None else outputs | {"proposals": boxes}


def missed_widths(detector: SpanDetector, longest: int) -> list[int]:
    """The widths up to ``longest`` that a detector can never find. An export keeps this list."""
    return [width for width in range(1, longest + 1) if not detector.reaches(width)]


def _boxes(detections: Detections) -> Tensor | None:
    _, proposed, moved = detections
    if proposed is None or moved is None:
        return None
    return torch.stack([proposed.row, proposed.start, proposed.end, moved.start, moved.end], 1)  # (boxes, 5)
