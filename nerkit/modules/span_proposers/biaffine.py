from overrides import override
from torch import Tensor

from nerkit.config import Positive
from nerkit.modules.layers.grid import BiaffineGrid, allowed_cells
from nerkit.modules.layers.grid_targets import grid_targets
from nerkit.modules.layers.spans import Rows, Spans
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.losses.binary_cross_entropy import BinaryCrossEntropy
from nerkit.modules.span_proposers.base import SpanProposer
from nerkit.modules.span_proposers.likeliest import likeliest_cells


@SpanProposer.register("biaffine")
class BiaffineProposer(SpanProposer, Traceable):
    """Scores every span with a small biaffine grid that knows no labels, and proposes the likeliest.

    Args:
        per_word: The proposals for each word of a sentence.
        hidden: The size of the start and end vectors.
    """

    supports_soft_targets = True

    def __init__(self, input_dim: int, per_word: Positive = 2, hidden: Positive = 64) -> None:
        super().__init__()
        self.per_word = per_word
        self.grid = BiaffineGrid(input_dim, hidden, priors=[-4.0])
        self.cell_loss = BinaryCrossEntropy()

    @override
    def forward(self, rows: Rows) -> Spans:
        logits = self.grid(rows.states).detach()[:, 0]  # (rows, first, last)
        row, start, last = likeliest_cells(logits, allowed_cells(rows), rows, self.per_word)
        return Spans(row, start, last + 1)

    @override
    def loss(self, rows: Rows, gold: Spans) -> Tensor:
        logits = self.grid(rows.states).flatten(2)  # (rows, 1, first * last)
        targets, mask = grid_targets(rows, gold, labels=1)
        return self.cell_loss(logits, targets, mask)
