"""Labelling spans: section 3.4 of the paper. ``detector.py`` has the legend of terms and shapes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from nerkit.modules.layers.softmax import softmax_losses
from nerkit.modules.layers.spans import Rows, Spans
from nerkit.modules.losses.base import Loss


class SpanClassifier(nn.Module):
    """An MLP that gives each span's vector a logit for each label.

    Args:
        input_dim: The size of a span's vector.
        hidden: The size of the hidden layer.
        priors: Each label's bias before training.
        dropout: The dropout rate on the hidden layer.
        label_loss: The loss of a head with a sigmoid for each label. With None, the head is a softmax over
            the labels and "none", whose logit is fixed at 0, and has its own cross-entropy.
        hard_negatives: For each span that is an entity, learn from only this many that are none: those with
            the highest loss in the batch. With None, learn from all.
    """

    def __init__(
        self,
        input_dim: int,
        hidden: int,
        priors: Sequence[float],
        dropout: float,
        label_loss: Loss | None,
        hard_negatives: int | None,
    ) -> None:
        super().__init__()
        output = nn.Linear(hidden, len(priors))
        output.bias.data = torch.tensor(priors)
        self.layers = nn.Sequential(nn.Linear(input_dim, hidden), nn.GELU(), nn.Dropout(dropout), output)
        self.label_loss = label_loss
        self.hard_negatives = hard_negatives

    def forward(self, rows: Rows, spans: Spans, vectors: Tensor) -> Tensor:
        """(spans, labels), the probability of each label, from the spans' (spans, span_dim) vectors."""
        logits = self._logits(rows, spans, vectors)
        if self.label_loss is None:
            return _with_none(logits).softmax(1)[:, 1:]
        return logits.sigmoid()

    def log_probabilities(self, rows: Rows, spans: Spans, vectors: Tensor) -> Tensor:
        """(spans, labels), the log of what `forward` gives."""
        logits = self._logits(rows, spans, vectors)
        if self.label_loss is None:
            return _with_none(logits).log_softmax(1)[:, 1:]
        return functional.logsigmoid(logits)

    def loss(self, rows: Rows, spans: Spans, vectors: Tensor, targets: Tensor) -> Tensor:
        """The confidence loss (equation 6), summed over the spans.

        Args:
            rows: The rows that the spans lie in.
            spans: The spans to learn from.
            vectors: (spans, span_dim)
            targets: (spans, labels), the probability to learn, which is 0 for a negative.
        """
        logits = self._logits(rows, spans, vectors)  # (spans, labels)
        # Which (span, label) pairs are known to be positives or negatives. None stands for all.
        known = None if rows.annotated is None else rows.covers(spans) | (targets > 0)
        is_chosen = self._choose_spans(logits.detach(), targets, known)  # (spans,)
        if self.label_loss is None:
            # "None" has no column in the targets: it takes what they leave over. Two labels on one span
            # share its probability equally.
            return (softmax_losses(_with_none(logits), targets, known) * is_chosen).sum()

        mask = is_chosen[:, None].expand_as(targets) if known is None else is_chosen[:, None] & known
        # A `Loss` takes each row's spans together, since it may rank them against each other.
        index, is_real = spans.indices_by_row(len(rows.mask))  # (rows, the most spans in any row) each

        def by_row(values: Tensor) -> Tensor:
            """From (spans, labels) to (rows, labels, slots)."""
            return values.index_select(0, index.flatten()).unflatten(0, index.shape).transpose(1, 2)

        return self.label_loss(by_row(logits), by_row(targets), by_row(mask) & is_real[:, None, :])

    def _logits(self, rows: Rows, spans: Spans, vectors: Tensor) -> Tensor:
        """(spans, labels). Where a row has one label to score, only that label's logit is kept."""
        logits = self.layers(vectors).float()
        return logits if rows.label is None else logits.gather(1, rows.label[spans.row][:, None])

    def _choose_spans(self, logits: Tensor, targets: Tensor, known: Tensor | None) -> Tensor:
        """(spans,), true on the spans to learn from: all, or the positives and the hardest negatives."""
        if self.hard_negatives is None:
            return logits.new_ones(len(logits), dtype=torch.bool)
        if self.label_loss is None:
            hardness = softmax_losses(_with_none(logits), targets, known)
        else:
            losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
            hardness = (losses if known is None else losses * known).sum(1)
        is_positive = (targets > 0).any(1)
        hardest_first = hardness.masked_fill(is_positive, -torch.inf).argsort(descending=True)
        rank = hardest_first.argsort()  # (spans,), 0 for the hardest negative
        negatives_wanted = self.hard_negatives * is_positive.sum().clamp(min=1)
        return is_positive | (rank < negatives_wanted)


def _with_none(logits: Tensor) -> Tensor:
    """(spans, 1 + labels), with a first logit of 0 for "none"."""
    return functional.pad(logits, (1, 0))
