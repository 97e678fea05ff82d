from collections.abc import Callable

import torch
from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.modules.layers.spans import Spans
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.span_extractors.base import SpanExtractor

# Spans that are wider than this share one vector.
_EMBEDDED_WIDTHS = 64
# The four vectors that are prepared for each token.
_AS_FIRST, _AS_LAST, _SUM_UP_TO, _SUM_BEFORE = range(4)


@SpanExtractor.register("pooled")
class PooledExtractor(SpanExtractor, Traceable):
    """The sum of projections of the first token, the last token and the mean, and a vector for the width.

    A span costs the same however wide it is.

    Args:
        dim: The size of a span's vector.
    """

    def __init__(self, input_dim: int, dim: Positive = 256) -> None:
        super().__init__()
        self.output_dim = dim
        self.project = nn.Linear(input_dim, 3 * dim)
        self.widths = nn.Embedding(_EMBEDDED_WIDTHS, dim)
        nn.init.normal_(self.widths.weight, std=0.2)

    @override
    def prepare(self, states: Tensor) -> Tensor:
        """(rows, tokens, 4, dim): each token as a first token, as a last one, and two prefix sums."""
        as_first, as_last, as_inner = self.project(states).float().chunk(3, -1)  # (rows, tokens, dim) each
        sum_up_to = as_inner.cumsum(1)
        sum_before = sum_up_to - as_inner
        return torch.stack([as_first, as_last, sum_up_to, sum_before], 2)

    @override
    def forward(self, prepared: Tensor, spans: Spans) -> Tensor:
        _, tokens, per_token, _ = prepared.shape
        table = prepared.flatten(0, 2)  # (rows * tokens * 4, dim)
        first = (spans.row * tokens + spans.start) * per_token  # (spans,), where that token's vectors begin
        last = (spans.row * tokens + spans.end - 1) * per_token

        # first + last + (sum up to the last - sum before the first) / width, as one weighted lookup.
        index = torch.stack([first + _AS_FIRST, last + _AS_LAST, last + _SUM_UP_TO, first + _SUM_BEFORE], 1)
        share = 1 / spans.width.float()
        one = torch.ones_like(share)
        weights = torch.stack([one, one, share, -share], 1)  # (spans, 4)
        pooled = nn.functional.embedding_bag(index, table, mode="sum", per_sample_weights=weights)
        return pooled + self.widths(spans.width.clamp(max=_EMBEDDED_WIDTHS) - 1)  # (spans, dim)

    @override
    def traceable_form(self) -> dict[str, Callable[..., Tensor]]:
        return {"forward": self._by_separate_lookups}

    def _by_separate_lookups(self, prepared: Tensor, spans: Spans) -> Tensor:
        """What `forward` gives. In a graph, ``embedding_bag`` would become a loop."""
        tokens = prepared.shape[1]
        # Each is (rows * tokens, dim).
        as_first, as_last, sum_up_to, sum_before = prepared.flatten(0, 1).unbind(1)
        first = spans.row * tokens + spans.start  # (spans,)
        last = spans.row * tokens + spans.end - 1
        ends = as_first.index_select(0, first) + as_last.index_select(0, last)
        inner_sums = sum_up_to.index_select(0, last) - sum_before.index_select(0, first)
        width_vectors = self.widths(spans.width.clamp(max=_EMBEDDED_WIDTHS) - 1)
        return ends + inner_sums / spans.width[:, None] + width_vectors
