"""Overlapping windows over a long sequence, and which of them gives the result for each span."""

from itertools import pairwise
from typing import NamedTuple


class Window(NamedTuple):
    """The part from ``start`` to ``end``. It owns each span whose own ``start + end`` is in ``centres``."""

    start: int
    end: int
    centres: range

    def owns(self, start: int, end: int) -> bool:
        """Whether a span, counted from the sequence's start, is more central here than in any other."""
        return start + end in self.centres


def windows(length: int, size: int) -> list[Window]:
    """Windows of one size that overlap by half or more. A span that fits in any fits in its owner."""
    if length <= size:
        return [Window(0, length, range(2 * length + 1))]
    starts = [*range(0, length - size, max(1, size // 2)), length - size]
    borders = [0, *(left + right + size for left, right in pairwise(starts)), 2 * length + 1]
    return [
        Window(start, start + size, range(low, high))
        for start, (low, high) in zip(starts, pairwise(borders), strict=True)
    ]
