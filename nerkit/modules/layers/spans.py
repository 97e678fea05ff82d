"""The tensors that pass between decoders, detectors and their parts.

Shapes:
    rows: The sequences that a detector reads at once. Each is a sentence, or one path's memory of a sentence.
    tokens: The length of the longest row, to which the others are padded.
    labels: The labels that are scored. That is 1 where each row comes with the one label to score in it.
    spans: The spans of all rows together, in one flat list.

A span's *width* is its number of tokens, and its end is exclusive.

On a GPU, a step whose result has a size that depends on the data makes the host wait for the device. Such
steps are marked "host sync", here and in the detectors, and there are as few as the methods allow.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from nerkit.modules.layers.transfer import to_device, to_lists


@dataclass(frozen=True)
class Rows:
    """Sequences in which to find spans.

    Attributes:
        states: (rows, tokens, input_dim), a vector for each token.
        mask: (rows, tokens), true on real tokens, which come first.
        label: (rows,), the one label to score in each row, or None for all labels.
        earliest: (rows,), the first token at which a span may start, or None for any.
        annotated: (rows, tokens, labels), false where nobody looked for that label on that token. A span
            that touches such a token is no negative for the label. Given ``label``, it holds that label
            alone. It is None in prediction, and when everything was annotated.
    """

    states: Tensor
    mask: Tensor
    label: Tensor | None = None
    earliest: Tensor | None = None
    annotated: Tensor | None = None

    @property
    def lengths(self) -> Tensor:
        """(rows,), the real tokens in each row."""
        return self.mask.sum(1)

    @property
    def starts(self) -> Tensor:
        """(rows, tokens), true where a span may start."""
        if self.earliest is None:
            return self.mask
        return self.mask & (self._positions >= self.earliest[:, None])

    @property
    def _positions(self) -> Tensor:
        return torch.arange(self.mask.shape[1], device=self.mask.device)

    def fitting(self, widths: Sequence[int]) -> Tensor:
        """(rows, tokens, len(widths)), true where a span of that start and width is allowed."""
        ends = self._positions[:, None] + to_device(widths, self.mask.device)  # (tokens, len(widths))
        return self.starts[:, :, None] & (ends <= self.lengths[:, None, None])

    def spans_of(self, widths: Sequence[int]) -> "Spans":
        """Every allowed span of these widths, in the order of rows, then starts, then widths."""
        row, start, width_index = self.fitting(widths).nonzero(as_tuple=True)  # Host sync.
        width = to_device(widths, row.device)[width_index]
        return Spans(row, start, start + width)

    def unannotated_before(self) -> Tensor:
        """(rows, tokens + 1, labels), how many tokens before each position are not ``annotated``.

        A span is wholly annotated if this count is the same at its start and at its end.
        """
        assert self.annotated is not None
        return functional.pad((~self.annotated).cumsum(1), (0, 0, 1, 0))

    def covers(self, spans: "Spans") -> Tensor:
        """(spans, labels), true where every token of the span is ``annotated`` for the label."""
        counts = self.unannotated_before()
        return counts[spans.row, spans.start] == counts[spans.row, spans.end]


@dataclass(frozen=True)
class Spans:
    """A flat list of spans from all rows. Each field has the shape (spans,).

    Attributes:
        row: The index of the row that each span lies in.
        start: Its first token.
        end: The token after its last.
        label: Its label's position in ``vocabulary.labels``.
        score: From 0 to 1. In gold it is the probability to learn, and None stands for 1.
    """

    row: Tensor
    start: Tensor
    end: Tensor
    label: Tensor | None = None
    score: Tensor | None = None

    @classmethod
    def of(
        cls, items: Sequence[tuple[int, int, int, int]], device: torch.device, scores: Sequence[float] = ()
    ) -> "Spans":
        """Make gold spans.

        Args:
            items: A ``(row, start, end, label)`` for each span.
            device: Where to put them.
            scores: The probability to learn for each span, if any is not 1.
        """
        row, start, end, label = to_device(items, device, torch.long).reshape(-1, 4).unbind(1)
        is_soft = any(score != 1 for score in scores)
        return cls(row, start, end, label, to_device(scores, device, torch.float32) if is_soft else None)

    @classmethod
    def cat(cls, parts: Sequence["Spans"]) -> "Spans":
        """Join lists of spans, leaving out their labels and scores."""
        row = torch.cat([part.row for part in parts])
        start = torch.cat([part.start for part in parts])
        end = torch.cat([part.end for part in parts])
        return cls(row, start, end)

    @classmethod
    def from_keys(cls, keys: Tensor, tokens: int) -> "Spans":
        """The inverse of `keys`."""
        base = tokens + 1
        # Without %, which torch cannot export to ONNX when the divisor is the size of a tensor.
        row_and_start = keys // base
        row = row_and_start // base
        return cls(row=row, start=row_and_start - row * base, end=keys - row_and_start * base)

    @property
    def width(self) -> Tensor:
        """(spans,), the tokens in each span."""
        return self.end - self.start

    @property
    def target(self) -> Tensor:
        """(spans,), the probability to learn for each gold span."""
        return torch.ones_like(self.row, dtype=torch.float32) if self.score is None else self.score

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, index: Tensor | slice) -> "Spans":
        """The spans at some indices, or those where a mask is true."""
        if isinstance(index, Tensor) and index.dtype == torch.bool:
            index = index.nonzero()[:, 0]  # One host sync, where the mask would cost one for each field.
        label = None if self.label is None else self.label[index]
        score = None if self.score is None else self.score[index]
        return Spans(self.row[index], self.start[index], self.end[index], label, score)

    def tolist(self) -> list[tuple[int, int, int, int, float]]:
        """Scored, labelled spans as ``(row, start, end, label, score)`` tuples."""
        assert self.label is not None and self.score is not None
        columns = to_lists([self.row, self.start, self.end, self.label, self.score])  # Host sync.
        return list(zip(*columns, strict=True))

    def keys(self, tokens: int) -> Tensor:
        """(spans,), a number for each span's place, which sorts by row, then start, then end.

        Args:
            tokens: The padded length of the rows.
        """
        base = tokens + 1
        return (self.row * base + self.start) * base + self.end

    def distinct(self, tokens: int) -> "Spans":
        """Each place once, in the order of `keys`, without labels and scores."""
        return Spans.from_keys(self.keys(tokens).unique(), tokens)  # Host sync.

    def merge_duplicates(self, tokens: int) -> tuple["Spans", Tensor]:
        """The `distinct` spans, and (spans,) the index among those that each of these spans has."""
        keys, index = self.keys(tokens).unique(return_inverse=True)  # Host sync.
        return Spans.from_keys(keys, tokens), index

    def indices_by_row(self, rows: int) -> tuple[Tensor, Tensor]:
        """Lay this flat list out as a table, with a line for each of so many rows.

        Returns:
            (rows, slots), the indices of each row's spans in their order, where ``slots`` is the most spans
            in any row. And (rows, slots), false on the padding, whose indices are valid but arbitrary.
        """
        sorted_row, order = self.row.sort(stable=True)
        bounds = torch.searchsorted(sorted_row, torch.arange(rows + 1, device=order.device))  # (rows + 1,)
        slots = torch.arange(int(bounds.diff().max()), device=order.device)  # Host sync.
        place_in_order = bounds[:-1, None] + slots  # (rows, slots)
        is_real = place_in_order < bounds[1:, None]
        return order[place_in_order * is_real], is_real

    def best(self, cap: int | Tensor) -> "Spans":
        """The ``cap`` highest scoring spans of each row. A (rows,) tensor gives each row its own cap."""
        assert self.score is not None
        if isinstance(cap, int) and len(self) <= cap:
            return self
        return self[best_in_groups(self.row, self.score, cap)]


def best_in_groups(group: Tensor, score: Tensor, cap: int | Tensor) -> Tensor:
    """Choose the highest scores of each group.

    Args:
        group: (items,), the number of each item's group.
        score: (items,)
        cap: The most items to keep in a group. A (groups,) tensor gives each group its own cap.

    Returns:
        The indices of the kept items, by group and then from the highest score down.
    """
    by_score = score.argsort(descending=True, stable=True)
    order = by_score[group[by_score].argsort(stable=True)]
    if isinstance(cap, int) and len(order) <= cap:
        return order
    sorted_group = group[order]
    own_cap = cap if isinstance(cap, int) else cap[sorted_group]
    first_of_group = torch.searchsorted(sorted_group, sorted_group)
    rank_in_group = torch.arange(len(order), device=order.device) - first_of_group
    return order[rank_in_group < own_cap]  # Host sync.


def max_in_groups(group: Tensor, value: Tensor, groups: int) -> Tensor:
    """(groups,), the greatest value of each group, or 0 for an empty group.

    Args:
        group: (items,), the number of each item's group.
        value: (items,), none of them negative. They must be floats, since MPS cannot reduce int64.
        groups: How many groups there are.
    """
    return value.new_zeros(groups).scatter_reduce_(0, group, value, "amax")
