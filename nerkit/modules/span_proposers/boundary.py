import torch
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.config import Positive
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.layers.spans import Rows, Spans, max_in_groups
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.span_proposers.base import SpanProposer
from nerkit.modules.span_proposers.likeliest import likeliest_cells


@SpanProposer.register("boundary")
class BoundaryProposer(SpanProposer, Traceable):
    """Learns where spans start and end and how wide they are, and proposes the likeliest.

    Args:
        per_word: The proposals for each word of a sentence.
        longest: The greatest width to propose. By default, it is that of the longest training fragment.
        hidden: The size of the hidden layer.
    """

    supports_soft_targets = True

    def __init__(
        self,
        input_dim: int,
        vocabulary: Vocabulary,
        per_word: Positive = 2,
        longest: Positive | None = None,
        hidden: Positive = 64,
    ) -> None:
        super().__init__()
        self.per_word = per_word
        self.edges = nn.Sequential(nn.Linear(input_dim, hidden), nn.GELU(), nn.Linear(hidden, 2))
        self.width_logits = nn.Parameter(-torch.arange(1.0, (longest or vocabulary.longest) + 1).log())

    @override
    def forward(self, rows: Rows) -> Spans:
        longest = len(self.width_logits)
        edge_logits = self.edges(rows.states).detach().float()  # (rows, tokens, 2)
        as_first, as_last = functional.logsigmoid(edge_logits).unbind(-1)  # (rows, tokens) each
        positions = torch.arange(rows.mask.shape[1], device=as_last.device)
        last_tokens = positions[:, None] + torch.arange(longest, device=as_last.device)  # (tokens, longest)
        last_scores = functional.pad(as_last, (0, longest))[:, last_tokens]  # (rows, tokens, longest)
        logits = as_first[:, :, None] + last_scores + self.width_logits.detach()
        row, start, column = likeliest_cells(logits, rows.fitting(range(1, longest + 1)), rows, self.per_word)
        return Spans(row, start, start + column + 1)

    @override
    def loss(self, rows: Rows, gold: Spans) -> Tensor:
        edge_logits = self.edges(rows.states).float()  # (rows, tokens, 2)
        edge_targets = torch.stack([_mark(rows, gold, gold.start), _mark(rows, gold, gold.end - 1)], -1)
        mask = rows.starts[:, :, None]  # (rows, tokens, 1)
        if rows.annotated is not None:
            # The edges know no labels, so a token is a negative only if it is one for every label.
            mask = mask & (rows.annotated.all(-1, keepdim=True) | (edge_targets > 0))
        edge_losses = functional.binary_cross_entropy_with_logits(edge_logits, edge_targets, reduction="none")

        gold_widths = gold.width.clamp(max=len(self.width_logits))  # (gold,)
        width_losses = -self.width_logits.log_softmax(0)[gold_widths - 1]
        return (edge_losses * mask).sum() + (width_losses * gold.target).sum()


def _mark(rows: Rows, gold: Spans, token: Tensor) -> Tensor:
    """(rows, tokens), with each gold span's target on one ``token`` of that span, and 0 elsewhere."""
    place = gold.row * rows.mask.shape[1] + token
    return max_in_groups(place, gold.target, rows.mask.numel()).view(rows.mask.shape)
