"""How much of a score is chance. Documents are resampled whole, since their entities are not independent.

Counts come as arrays of shape (documents, slices, 3), the last axis being gold, predicted and correct.
"""

import numpy as np
from numpy.typing import NDArray

SAMPLES = 2000
_SEED = 0
_CELLS = 2_000_000  # Bounds the memory of one block of samples.

Array = NDArray[np.float64]


def f1_intervals(counts: Array) -> Array:
    """The 95% bootstrap interval of each slice's F1, as (slices, 2). NaN where the slice is empty."""
    return _interval(_resampled_f1(counts))


def difference_intervals(first: Array, second: Array) -> Array:
    """The same for the second system's F1 less the first's, with both on the same resampled documents."""
    return _interval(_resampled_f1(second) - _resampled_f1(first))


def p_values(first: Array, second: Array) -> Array:
    """A two-sided paired permutation test of each slice's F1, swapping the systems' outputs by document."""
    totals, change = (first.sum(0), second.sum(0)), second - first

    def gap(moved: Array | float) -> Array:
        return np.abs(np.nan_to_num(_f1(totals[1] - moved)) - np.nan_to_num(_f1(totals[0] + moved)))

    random, observed, as_large = np.random.default_rng(_SEED), gap(0.0), np.zeros(first.shape[1])
    for size in _blocks(len(first)):
        swaps = random.integers(0, 2, (size, len(first))).astype(np.float64)
        as_large += (gap(np.tensordot(swaps, change, 1)) >= observed - 1e-12).sum(0)
    return (as_large + 1) / (SAMPLES + 1)


def _f1(totals: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return 2 * totals[..., 2] / (totals[..., 0] + totals[..., 1])


def _interval(samples: Array) -> Array:
    # A sample that holds nothing of a slice says nothing about it.
    columns = [column[~np.isnan(column)] for column in samples.T]
    return np.array([np.percentile(c, [2.5, 97.5]) if len(c) else [np.nan, np.nan] for c in columns])


def _resampled_f1(counts: Array) -> Array:
    """Each slice's F1 in each sample, as (samples, slices). Every call draws the same documents."""
    random, documents = np.random.default_rng(_SEED), len(counts)
    blocks = []
    for size in _blocks(documents):
        drawn = random.integers(0, documents, (size, documents))
        times_drawn = np.array([np.bincount(row, minlength=documents) for row in drawn], dtype=np.float64)
        blocks.append(_f1(np.tensordot(times_drawn, counts, 1)))
    return np.concatenate(blocks)


def _blocks(documents: int) -> list[int]:
    size = max(1, _CELLS // documents)
    return [min(size, SAMPLES - done) for done in range(0, SAMPLES, size)]
