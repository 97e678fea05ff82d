"""The biaffine detector of the S2F paper (section 3.3.3). The shapes are those of ``layers/grid.py``."""

from collections.abc import Callable

import torch
from overrides import override
from torch import Tensor
from torch.nn import functional

from nerkit.config import Count, Positive, Rate
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.layers.grid import BiaffineGrid, GridConvolution, allowed_cells, spans_in_grid
from nerkit.modules.layers.grid_targets import grid_targets
from nerkit.modules.layers.spans import Rows, Spans
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.losses.base import Loss
from nerkit.modules.losses.binary_cross_entropy import BinaryCrossEntropy
from nerkit.modules.span_detectors.base import Detections, SpanDetector


@SpanDetector.register("biaffine")
class BiaffineDetector(SpanDetector, Traceable):
    """Scores every pair of a first and a last token for each label, with a sigmoid.

    Args:
        hidden: The size of the start and end vectors.
        dropout: The dropout rate on those vectors.
        distance: Rotate them by position and add a bias for the span's width. The paper does neither.
        interior: Add a score for the mean of the span's tokens. The paper does not.
        bilinear: Whether to add the product of the start and end vectors.
        channels: Correct the grid with a 2-D convolution of this many channels.
        smoothing: The share of an entity's target that goes to the spans one word away from it.
        loss: Compares the logits with their targets. By default, it is ``binary_cross_entropy``.
    """

    supports_soft_targets = True

    def __init__(
        self,
        input_dim: int,
        vocabulary: Vocabulary,
        hidden: Positive = 128,
        dropout: Rate = 0.1,
        distance: bool = True,
        interior: bool = True,
        bilinear: bool = True,
        channels: Count = 0,
        smoothing: Rate = 0.0,
        loss: Loss | None = None,
    ) -> None:
        super().__init__()
        spans_per_word = (vocabulary.sentence_length + 1) / 2
        priors = vocabulary.prior_logits(spans_per_word)
        self.grid = BiaffineGrid(input_dim, hidden, priors, dropout, bilinear, distance, interior)
        self.convolution = GridConvolution(input_dim, channels, len(priors)) if channels else None
        self.smoothing = smoothing
        self.label_loss = BinaryCrossEntropy() if loss is None else loss

    @override
    def forward(self, rows: Rows, floor: float, cap: int, trace: bool = False) -> Detections:
        return Detections(self.detect_all(rows, floor).spans.best(cap))

    @override
    def detect_all(self, rows: Rows, floor: float | Tensor) -> Detections:
        scores = self._logits(rows).sigmoid()  # Equation 9: (rows, labels, first, last)
        return Detections(spans_in_grid(scores, rows, floor))

    @override
    def traceable_form(self) -> dict[str, Callable[..., Detections]]:
        return {"detect_all": self._detect_by_line}

    def _detect_by_line(self, rows: Rows, floor: float | Tensor) -> Detections:
        """What `detect_all` gives. A graph is slow to search a grid, so it searches only some lines of it."""
        allowed = allowed_cells(rows)  # (rows, first, last)
        logits = self._logits(rows) + torch.where(allowed, 0.0, -torch.inf)[:, None]
        # A line holds the spans of one label that start with one token. Nearly none has any that is found.
        row, column, start = (logits.amax(3).sigmoid() >= floor).nonzero(as_tuple=True)  # (lines,) each
        scores = logits[row, column, start].sigmoid()  # (lines, last)
        line, last = ((scores >= floor) & allowed[row, start]).nonzero(as_tuple=True)  # (found,) each
        label = column if rows.label is None else rows.label[row]
        return Detections(Spans(row[line], start[line], last + 1, label[line], scores[line, last]))

    @override
    def loss(self, rows: Rows, gold: Spans) -> Tensor:
        logits = self._logits(rows).flatten(2)  # (rows, labels, first * last)
        targets, mask = grid_targets(rows, gold, logits.shape[1], self.smoothing)
        return self.label_loss(logits, targets, mask)

    @override
    def log_probabilities(self, rows: Rows, spans: Spans) -> Tensor:
        column = spans.label if rows.label is None else 0
        return functional.logsigmoid(self._logits(rows)[spans.row, column, spans.start, spans.end - 1])

    def _logits(self, rows: Rows) -> Tensor:
        """(rows, labels, first, last)"""
        logits = self.grid(rows.states, rows.label)
        return logits if self.convolution is None else logits + self.convolution(rows)
