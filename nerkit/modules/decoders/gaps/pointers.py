"""The network that places gaps. ``decoder.py`` has the legend of terms and shapes.

Given ``width``, no shape here depends on a tensor's values, so it can be part of a static graph.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nerkit.modules.layers.spans import Spans

# Distances from this on share one vector, or one bias.
_FARTHEST = 31
_POINTER_DIM = 32
# Most outer spans hold one entity: exp(-2) is about a seventh.
_FURTHER_BIAS = -2.0
_MOST_LOG_FURTHER = 4.0
# Minus infinity would make a softmax of a word that can point nowhere NaN.
_FORBIDDEN = -1e4


class GapPointers(nn.Module):
    """Gives each word of an outer span its two pointers, and the span its count.

    Args:
        input_dim: The size of a token's state.
        hidden: The size of a word's vector inside an outer span.
        labels: How many labels the model has.
        dropout: The dropout rate on those vectors.
    """

    def __init__(self, input_dim: int, hidden: int, labels: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Linear(input_dim, 3 * hidden)
        self.labels = nn.Embedding(labels, hidden)
        self.from_first = nn.Embedding(_FARTHEST + 1, hidden)
        self.from_last = nn.Embedding(_FARTHEST + 1, hidden)
        for embedding in (self.labels, self.from_first, self.from_last):
            nn.init.normal_(embedding.weight, std=0.1)  # So that they do not drown the token states.
        self.dropout = nn.Dropout(dropout)
        # For each kind of pointer: a query, a key, and a logit for being pointed to.
        self.output = nn.Linear(hidden, 2 * (2 * _POINTER_DIM + 1))
        self.distance_bias = nn.Embedding(_FARTHEST + 1, 2)
        nn.init.zeros_(self.distance_bias.weight)
        self.further = nn.Linear(hidden, 1)
        nn.init.constant_(self.further.bias, _FURTHER_BIAS)

    def forward(self, states: Tensor, outer: Spans, width: int) -> tuple[Tensor, Tensor]:
        """Score the pointers inside some outer spans.

        Args:
            states: (sentences, tokens, input_dim)
            outer: Outer spans, with the model's labels. The ``row`` of each is its sentence.
            width: At least the width of the widest.

        Returns:
            (outer, 2, width, width), log probabilities in float32. ``[o, 0, i, j]`` is that a fragment
            which starts with word i ends with word j. ``[o, 1, i, j]`` is that, after a fragment which ends
            with word i, the next starts with word j.
            And (outer,), the log of how many entities each span is expected to hold beyond its first.
        """
        positions = torch.arange(width, device=states.device)
        words_left = outer.width[:, None] - 1 - positions  # (outer, width), negative past the span's end.
        vectors = self._word_vectors(states, outer, positions, words_left)  # (outer, width, hidden)

        by_kind = self.output(vectors).float().unflatten(2, (2, -1)).transpose(1, 2)  # (outer, 2, width, ...)
        queries, keys, own_logits = by_kind.split([_POINTER_DIM, _POINTER_DIM, 1], -1)
        pair_logits = (queries @ keys.transpose(2, 3)).float() / _POINTER_DIM**0.5  # (outer, 2, width, width)
        distances = positions - positions[:, None]  # (width, width), from word i to word j.
        distance_logits = self.distance_bias(distances.clamp(0, _FARTHEST))  # (width, width, 2)
        logits = pair_logits + own_logits.transpose(2, 3) + distance_logits.permute(2, 0, 1)
        forbidden = ~_allowed_pointers(positions, distances, words_left)
        log_probabilities = logits.masked_fill(forbidden, _FORBIDDEN).log_softmax(-1)

        is_inside = words_left[..., None] >= 0  # (outer, width, 1)
        mean_vector = (vectors * is_inside).sum(1) / outer.width[:, None]  # (outer, hidden)
        log_further = self.further(mean_vector)[:, 0].float().clamp(max=_MOST_LOG_FURTHER)
        return log_probabilities.masked_fill(forbidden, _FORBIDDEN), log_further

    def _word_vectors(self, states: Tensor, outer: Spans, positions: Tensor, words_left: Tensor) -> Tensor:
        """(outer, width, hidden), from each word, the span's two end words, and how far it is from each."""
        as_inner, as_first, as_last = self.project(states).flatten(0, 1).chunk(3, -1)
        # Those are (sentences * tokens, hidden) each, and these are places in them.
        first = outer.row * states.shape[1] + outer.start  # (outer,)
        last = first + outer.width - 1  # (outer,)
        inner = torch.minimum(first[:, None] + positions, last[:, None])  # (outer, width), padded with last.
        of_span = as_first.index_select(0, first) + as_last.index_select(0, last)  # (outer, hidden)
        vectors = (
            functional.embedding(inner, as_inner)
            + (of_span + self.labels(outer.label))[:, None]
            + self.from_first(positions.clamp(max=_FARTHEST))
            + self.from_last(words_left.clamp(0, _FARTHEST))
        )
        return self.dropout(functional.gelu(vectors))


class PointerGraph(nn.Module):
    """`GapPointers` as a standalone export holds it, with nothing but tensors going in and out."""

    def __init__(self, pointers: GapPointers) -> None:
        super().__init__()
        self.pointers = pointers

    def forward(self, states: Tensor, outer_spans: Tensor, positions: Tensor) -> dict[str, Tensor]:
        """What a `Point` gives, for (outer, 4) spans. Only the size of ``positions``, (width,), is read."""
        log_pointers, log_further = self.pointers(states, Spans(*outer_spans.unbind(1)), positions.shape[0])
        return {"pointers": log_pointers.exp(), "counts": 1 + log_further.exp()}

    def examples(self) -> list[dict[str, Tensor]]:
        """Arguments in which every dimension varies."""
        return [
            {
                "states": torch.zeros(sentences, tokens, self.pointers.project.in_features),
                "outer_spans": torch.tensor([(0, 0, width, 0)] * outer),
                "positions": torch.arange(width),
            }
            for sentences, tokens, outer, width in [(3, 11, 2, 7), (2, 5, 1, 4)]
        ]


def _allowed_pointers(positions: Tensor, distances: Tensor, words_left: Tensor) -> Tensor:
    """(outer, 2, width, width), true on the pointers that an entity with at least one gap can have."""
    left_after = words_left[:, None, :]  # (outer, 1, width), the words after the one that is pointed to.
    # A fragment leaves room for a gap and another fragment, or else it is the last, and then not the first.
    can_end = (left_after >= 2) | ((left_after == 0) & (positions[:, None] > 0))
    to_end = can_end & (distances >= 0)
    to_start = (left_after >= 0) & (distances >= 2)
    return torch.stack([to_end, to_start], 1)
