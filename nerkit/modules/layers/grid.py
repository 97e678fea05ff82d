"""Scores for every pair of a first and a last token.

Shapes:
    rows, tokens, labels: As in ``spans.py``.
    hidden: The size of the vector that a token has as a span's first token, and as its last.
    first, last: Both are ``tokens``. The cell ``[i, j]`` of a grid is the span from token i to token j, both
        included, so only the cells on and above the diagonal are spans.
"""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.modules.layers.spans import Rows, Spans
from nerkit.modules.layers.tracing import Traceable

# Spans that are wider than this share one bias.
_BIASED_WIDTHS = 64
_ROTARY_BASE = 1000.0
_FEATURE_HIDDEN = 32


class BiaffineGrid(nn.Module, Traceable):
    """A logit for each label and each pair of tokens: equation 8 of the S2F paper, and two more terms.

    Args:
        input_dim: The size of a token's state.
        hidden: The size of a token's vector as a first token, and as a last one.
        priors: Each label's bias before training.
        dropout: The dropout rate on those vectors.
        bilinear: Whether to add the product of the first and the last token's vectors.
        distance: Whether to rotate those vectors by position, and to add a bias for the span's width.
        interior: Whether to add the mean of a score for each token in the span.
    """

    def __init__(
        self,
        input_dim: int,
        hidden: int,
        priors: Sequence[float],
        dropout: float = 0.0,
        bilinear: bool = True,
        distance: bool = True,
        interior: bool = True,
    ) -> None:
        super().__init__()
        labels = len(priors)
        self.project = nn.Sequential(nn.Linear(input_dim, 2 * hidden), nn.GELU(), nn.Dropout(dropout))
        self.first = nn.Linear(hidden, labels)
        self.last = nn.Linear(hidden, labels, bias=False)
        self.first.bias.data = torch.tensor(priors)
        self.pairing = nn.Parameter(torch.randn(labels, hidden, hidden) / hidden**0.5) if bilinear else None
        self.inside = nn.Linear(input_dim, labels, bias=False) if interior else None
        # Wide spans start out unlikely, as they are in every corpus.
        initial_bias = 2.5 - 1.5 * torch.arange(1.0, _BIASED_WIDTHS + 1).log()
        self.width_bias = nn.Parameter(initial_bias.repeat(labels, 1)) if distance else None

    def forward(self, states: Tensor, label: Tensor | None = None) -> Tensor:
        """Score every cell.

        Args:
            states: (rows, tokens, input_dim)
            label: (rows,), the one label to score in each row, or None for all labels.

        Returns:
            (rows, labels, first, last), logits in float32.
        """
        as_first, as_last = self.project(states).chunk(2, -1)  # (rows, tokens, hidden) each
        first_logits = _by_label(self.first(as_first), label)  # (rows, labels, first)
        last_logits = _by_label(self.last(as_last), label)  # (rows, labels, last)
        logits = first_logits[:, :, :, None] + last_logits[:, :, None, :]

        positions = torch.arange(states.shape[1], device=states.device)
        widths = (positions - positions[:, None]).clamp(min=0) + 1  # (first, last)
        if self.pairing is not None:
            logits = logits + self._bilinear_logits(as_first, as_last, label, positions)
        if self.width_bias is not None:
            logits = logits + self._width_logits(widths, label)
        if self.inside is not None:
            token_logits = _by_label(self.inside(states), label)  # (rows, labels, tokens)
            logits = logits + _sum_over_spans(token_logits) / widths
        return logits

    def _bilinear_logits(
        self, as_first: Tensor, as_last: Tensor, label: Tensor | None, positions: Tensor
    ) -> Tensor:
        """(rows, labels, first, last): the product of the two tokens' vectors with the label's matrix."""
        assert self.pairing is not None
        if label is None:
            labels, hidden, _ = self.pairing.shape
            side_by_side = self.pairing.transpose(0, 1).flatten(1)  # (hidden, labels * hidden)
            queries = (as_first @ side_by_side).unflatten(2, (labels, hidden))
            queries = queries.transpose(1, 2)  # (rows, labels, first, hidden)
        else:
            own_matrix = self.pairing.index_select(0, label)  # (rows, hidden, hidden)
            queries = (as_first @ own_matrix)[:, None]  # (rows, 1, first, hidden)
        keys = as_last[:, None]  # (rows, 1, last, hidden)
        if self.width_bias is not None:  # The argument `distance` turns on both the bias and the rotation.
            queries = _rotate(queries, positions)
            keys = _rotate(keys, positions)
        return (queries @ keys.transpose(-1, -2)).float() / as_first.shape[-1] ** 0.5

    @override
    def traceable_form(self) -> dict[str, Callable[..., Tensor]]:
        if self.pairing is None:
            return {}
        hidden = self.pairing.shape[1]
        # The features fall into the parts that `_rotate` takes them in.
        part_sizes = [size for size in (hidden // 2, hidden // 2, hidden % 2) if size]
        parts = (self.pairing.detach() / hidden**0.5).transpose(0, 1).split(part_sizes, 2)
        # These are made now, since only a product with a constant is turned into int8.
        matrices = [part.flatten(1).clone() for part in parts]  # (hidden, labels * the part's size) each
        return {"_bilinear_logits": partial(self._bilinear_in_graph, matrices)}

    def _bilinear_in_graph(
        self,
        matrices: list[Tensor],
        as_first: Tensor,
        as_last: Tensor,
        label: Tensor | None,
        positions: Tensor,
    ) -> Tensor:
        """What `_bilinear_logits` gives, without splitting, joining or transposing the large queries."""
        if label is not None:
            return BiaffineGrid._bilinear_logits(self, as_first, as_last, label, positions)
        rows, tokens, hidden = as_first.shape
        labels = self.first.out_features
        queries = [as_first @ matrix for matrix in matrices]  # (rows, first, labels * the part's size) each
        if self.width_bias is not None and hidden > 1:
            cos, sin = (by_pair.repeat(1, labels) for by_pair in _turns(positions, hidden // 2))
            x, y = queries[:2]
            queries[:2] = x * cos - y * sin, x * sin + y * cos
            as_last = _rotate(as_last, positions)
        keys = as_last.split([matrix.shape[1] // labels for matrix in matrices], -1)
        first, *others = (
            query.reshape(rows, tokens * labels, key.shape[2]) @ key.transpose(1, 2)
            for query, key in zip(queries, keys, strict=True)
        )  # (rows, first * labels, last) each
        return sum(others, first).reshape(rows, tokens, labels, tokens).transpose(1, 2)

    def _width_logits(self, widths: Tensor, label: Tensor | None) -> Tensor:
        """The bias for each cell's width: (1, labels, first, last), or given ``label`` (rows, 1, ...)."""
        assert self.width_bias is not None
        by_width = self.width_bias if label is None else self.width_bias.index_select(0, label)
        columns = widths.clamp(max=_BIASED_WIDTHS).flatten() - 1  # (first * last,)
        by_cell = by_width.index_select(1, columns).unflatten(1, widths.shape)
        return by_cell[None] if label is None else by_cell[:, None]


class GridConvolution(nn.Module):
    """Corrects each cell's logits from its own features and its neighbours', as CNN-NER does.

    Args:
        input_dim: The size of a token's state.
        channels: The features of each cell.
        labels: How many labels the model has.
    """

    def __init__(self, input_dim: int, channels: int, labels: int) -> None:
        super().__init__()
        self.features = BiaffineGrid(input_dim, _FEATURE_HIDDEN, priors=[0.0] * channels)
        self.layers = nn.ModuleList(nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))
        self.output = nn.Conv2d(channels, labels, 1)

    def forward(self, rows: Rows) -> Tensor:
        """(rows, labels, first, last), to add to the logits."""
        # Cells that are no spans stay at zero, so that padding reaches no neighbour.
        allowed = allowed_cells(rows)[:, None]  # (rows, 1, first, last)
        cells = self.features(rows.states).tanh() * allowed  # (rows, channels, first, last)
        for layer in self.layers:
            cells = cells + functional.gelu(layer(cells)) * allowed
        logits = self.output(cells).float()
        return logits if rows.label is None else _own_label(logits, rows.label)


def allowed_cells(rows: Rows) -> Tensor:
    """(rows, first, last), true on the cells that are spans which may be found."""
    return (rows.starts[:, :, None] & rows.mask[:, None, :]).triu()


def spans_in_grid(scores: Tensor, rows: Rows, floor: float | Tensor) -> Spans:
    """The allowed cells of (rows, labels, first, last) that score ``floor`` or more, as labelled spans."""
    is_found = (scores >= floor) & allowed_cells(rows)[:, None]
    row, column, start, last = is_found.nonzero(as_tuple=True)  # Host sync. Each is (found,).
    label = column if rows.label is None else rows.label[row]
    return Spans(row, start, last + 1, label, scores[row, column, start, last])


def _by_label(token_logits: Tensor, label: Tensor | None) -> Tensor:
    """From (rows, tokens, all labels) to (rows, labels, tokens), keeping only each row's label if given."""
    by_label = token_logits.float().transpose(1, 2)
    return by_label if label is None else _own_label(by_label, label)


def _own_label(by_label: Tensor, label: Tensor) -> Tensor:
    """From (rows, labels, ...) to (rows, 1, ...), given each row's label."""
    rows, _, *others = by_label.shape
    return by_label.gather(1, label.view(rows, 1, *[1] * len(others)).expand(rows, 1, *others))


def _sum_over_spans(token_logits: Tensor) -> Tensor:
    """From (rows, labels, tokens) to (rows, labels, first, last), by differences of prefix sums."""
    up_to = token_logits.cumsum(-1)
    before = up_to - token_logits
    return up_to[:, :, None, :] - before[:, :, :, None]


def _rotate(vectors: Tensor, positions: Tensor) -> Tensor:
    """Rotary encoding: the dot product of two rotated vectors depends on the distance between them.

    Args:
        vectors: (..., tokens, hidden). Each pair of features is turned as a point in a plane.
        positions: (tokens,)
    """
    pairs, left_over = divmod(vectors.shape[-1], 2)
    cos, sin = _turns(positions, pairs)
    x, y, unpaired = vectors.split([pairs, pairs, left_over], -1)
    return torch.cat([x * cos - y * sin, x * sin + y * cos, unpaired], -1)


def _turns(positions: Tensor, pairs: int) -> tuple[Tensor, Tensor]:
    """The cosine and the sine of the angle by which each pair of features is turned: (tokens, pairs) each."""
    frequencies = _ROTARY_BASE ** -(torch.arange(pairs, device=positions.device) / pairs)  # (pairs,)
    angles = positions[:, None] * frequencies
    return angles.cos(), angles.sin()
