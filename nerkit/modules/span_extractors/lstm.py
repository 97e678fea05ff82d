from collections.abc import Callable

import torch
from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.modules.layers.recurrent import BiLstm
from nerkit.modules.layers.spans import Spans
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.span_extractors.base import SpanExtractor

# Spans that are wider than this share one vector.
_EMBEDDED_WIDTHS = 64


@SpanExtractor.register("lstm")
class LstmExtractor(SpanExtractor, Traceable):
    """An LSTM over the span, joined to its first and last token and a vector for its width.

    A span costs in proportion to its width, so this suits the forest's few fragments best. It is the
    fragment's vector of the S2F paper (section 3.3.1).

    Args:
        hidden: The size of the LSTM's state in each direction.
        width_dim: The size of the vector for the width.
    """

    def __init__(self, input_dim: int, hidden: Positive = 100, width_dim: Positive = 30) -> None:
        super().__init__()
        self.lstm = BiLstm(input_dim, hidden)
        self.widths = nn.Embedding(_EMBEDDED_WIDTHS, width_dim)
        self.output_dim = 2 * hidden + width_dim + 2 * input_dim

    @override
    def forward(self, prepared: Tensor, spans: Spans) -> Tensor:
        if not len(spans):
            return prepared.new_zeros(0, self.output_dim)
        steps = torch.arange(int(spans.width.max()), device=prepared.device)  # Host sync.
        return self._read(prepared, spans, steps)

    @override
    def traceable_form(self) -> dict[str, Callable[..., Tensor]]:
        return {"forward": self._without_branches}

    def _without_branches(self, prepared: Tensor, spans: Spans) -> Tensor:
        """What `forward` gives. There may be no span, so one is added and then dropped."""
        zero = spans.row.new_zeros(1)
        padded = Spans.cat([Spans(zero, zero, zero + 1), spans])
        steps = (torch.arange(prepared.shape[1]) < padded.width.amax(0)).nonzero()[:, 0]
        return self._read(prepared, padded, steps)[1:]

    def _read(self, prepared: Tensor, spans: Spans, steps: Tensor) -> Tensor:
        """The spans' vectors. ``steps`` counts from 0, and is as long as the widest span."""
        # Each span is padded with its own last token, which therefore ends every line of this table.
        positions = torch.minimum(spans.start[:, None] + steps, spans.end[:, None] - 1)  # (spans, steps)
        flat_index = spans.row[:, None] * prepared.shape[1] + positions
        tokens = nn.functional.embedding(flat_index, prepared.flatten(0, 1))  # (spans, steps, input_dim)
        summary = self.lstm.summary(tokens, spans.width)  # (spans, 2 * hidden)
        width_vectors = self.widths(spans.width.clamp(max=_EMBEDDED_WIDTHS) - 1)  # (spans, width_dim)
        return torch.cat([summary, width_vectors, tokens[:, 0], tokens[:, -1]], -1)
