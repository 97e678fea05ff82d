"""A detector that scores only the spans whose two ends are likely.

Shapes:
    rows, tokens, labels: As in ``layers/spans.py``.
    spans: The spans that are scored, in all rows together. A trained model has about one for every two words.
"""

import math

import torch
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.config import Fraction, Positive, Rate
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.layers.grid import allowed_cells
from nerkit.modules.layers.spans import Rows, Spans, max_in_groups
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.losses.binary_cross_entropy import BinaryCrossEntropy
from nerkit.modules.span_detectors.base import Detections, SpanDetector

# Spans that are wider than this share one vector.
_WIDTHS = 32
# Training reaches down to this share of min_chance, so that prediction meets no span of a new kind.
_TRAINING_MARGIN = 0.5


@SpanDetector.register("likely_ends")
class LikelyEndsDetector(SpanDetector, Traceable):
    """Finds the words at which an entity may start or end, and then labels only the spans between those.

    The biaffine detector scores every span for every label. This one's cost hardly grows with the labels,
    which matters where the rest of the network is small, as in a student.

    Args:
        hidden: The size of a span's vector.
        dropout: The dropout rate on that vector.
        min_chance: A span is scored if the chance that an entity starts at its first word, times the chance
            that one ends at its last, is at least this. Any other span is never found.
    """

    supports_soft_targets = True

    def __init__(
        self,
        input_dim: int,
        vocabulary: Vocabulary,
        hidden: Positive = 128,
        dropout: Rate = 0.1,
        min_chance: Fraction = 0.02,
    ) -> None:
        super().__init__()
        self.min_chance = min_chance
        self.ends = nn.Linear(input_dim, 2)
        nn.init.constant_(self.ends.bias, math.log(min(0.25, sum(vocabulary.density))))
        self.as_first = nn.Linear(input_dim, hidden)
        self.as_last = nn.Linear(input_dim, hidden, bias=False)
        self.as_inner = nn.Linear(input_dim, hidden, bias=False)
        self.widths = nn.Embedding(_WIDTHS, hidden)
        nn.init.normal_(self.widths.weight, std=0.1)  # So that it does not drown the token states.
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(hidden, len(vocabulary.labels))
        self.output.bias.data = torch.tensor(vocabulary.prior_logits(spans_per_word=1))
        self.cross_entropy = BinaryCrossEntropy()

    @override
    def forward(self, rows: Rows, floor: float, cap: int, trace: bool = False) -> Detections:
        return Detections(self.detect_all(rows, floor).spans.best(cap))

    @override
    def detect_all(self, rows: Rows, floor: float | Tensor) -> Detections:
        spans = _between_likely_ends(rows, self.ends(rows.states).float(), self.min_chance)
        scores = self._logits(rows, spans).sigmoid()  # (spans, labels)
        index, column = (scores >= floor).nonzero(as_tuple=True)  # Host sync. Each is (found,).
        found = spans[index]
        label = column if rows.label is None else rows.label[found.row]
        return Detections(Spans(found.row, found.start, found.end, label, scores[index, column]))

    @override
    def loss(self, rows: Rows, gold: Spans) -> Tensor:
        end_logits = self.ends(rows.states).float()  # (rows, tokens, 2)
        likely = _between_likely_ends(rows, end_logits.detach(), _TRAINING_MARGIN * self.min_chance)
        return self._ends_loss(rows, end_logits, gold) + self._label_loss(rows, likely, gold)

    @override
    def log_probabilities(self, rows: Rows, spans: Spans) -> Tensor:
        assert spans.label is not None
        column = spans.label if rows.label is None else torch.zeros_like(spans.label)
        return functional.logsigmoid(self._logits(rows, spans).take_along_dim(column[:, None], 1)[:, 0])

    def _logits(self, rows: Rows, spans: Spans) -> Tensor:
        """(spans, labels) in float32, from each span's two end words, the mean of its words and its width."""
        tokens = rows.states.shape[1]
        # These are places in the flattened rows.
        first = spans.row * tokens + spans.start  # (spans,)
        last = first + spans.width - 1  # (spans,)
        as_inner = self.as_inner(rows.states).float()  # (rows, tokens, hidden)
        sums_up_to = as_inner.cumsum(1)
        inner_sums = _at(sums_up_to, last) - _at(sums_up_to, first) + _at(as_inner, first)  # (spans, hidden)
        vectors = (
            _at(self.as_first(rows.states), first)
            + _at(self.as_last(rows.states), last)
            + inner_sums / spans.width[:, None]
            + self.widths(spans.width.clamp(max=_WIDTHS) - 1)
        )
        logits = self.output(self.dropout(vectors.relu())).float()
        return logits if rows.label is None else logits.gather(1, rows.label[spans.row, None])

    def _ends_loss(self, rows: Rows, end_logits: Tensor, gold: Spans) -> Tensor:
        tokens = rows.mask.shape[1]
        places = [gold.row * tokens + token for token in (gold.start, gold.end - 1)]  # (gold,) each
        marks = [max_in_groups(place, gold.target, rows.mask.numel()) for place in places]
        targets = torch.stack(marks, -1).view_as(end_logits)  # (rows, tokens, 2)
        mask = rows.starts[:, :, None]  # (rows, tokens, 1)
        if rows.annotated is not None:
            # The ends know no labels, so a token is a negative only if it is one for every label.
            mask = mask & (rows.annotated.all(-1, keepdim=True) | (targets > 0))
        return self.cross_entropy(end_logits, targets, mask)

    def _label_loss(self, rows: Rows, likely: Spans, gold: Spans) -> Tensor:
        """The loss on the likely spans, and on the gold ones whether or not they are likely."""
        assert gold.label is not None
        spans, index = Spans.cat([gold, likely]).merge_duplicates(rows.mask.shape[1])
        logits = self._logits(rows, spans)  # (spans, labels)
        column = gold.label if rows.label is None else 0
        cell = index[: len(gold)] * logits.shape[1] + column  # (gold,)
        targets = max_in_groups(cell, gold.target, logits.numel()).view_as(logits)
        is_known = (
            torch.ones_like(targets, dtype=torch.bool) if rows.annotated is None else rows.covers(spans)
        )
        return self.cross_entropy(logits, targets, is_known | (targets > 0))


def _between_likely_ends(rows: Rows, end_logits: Tensor, min_chance: float) -> Spans:
    """The allowed spans whose two ends are likely enough, given (rows, tokens, 2) logits for those."""
    as_first, as_last = end_logits.sigmoid().unbind(-1)  # (rows, tokens) each
    chances = as_first[:, :, None] * as_last[:, None, :]  # (rows, first, last)
    row, start, last = ((chances >= min_chance) & allowed_cells(rows)).nonzero(as_tuple=True)  # Host sync.
    return Spans(row, start, last + 1)


def _at(vectors: Tensor, places: Tensor) -> Tensor:
    """From (rows, tokens, hidden), the vectors at (spans,) places in the flattened rows."""
    return vectors.flatten(0, 1).index_select(0, places)
