"""Ragged arrays: rows of different lengths, one after another, with a start and a length for each."""

from collections.abc import Iterable

import numpy as np


def as_array(numbers: Iterable[int]) -> np.ndarray:
    return np.fromiter(numbers, np.int64)


def bounds_of(lengths: np.ndarray) -> np.ndarray:
    """(rows + 1,), where each row of a ragged array begins, and where the last one ends."""
    return np.concatenate([[0], lengths.cumsum()])


def places_in(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The places of some rows of a ragged array, one row after another."""
    ends = lengths.cumsum()
    return np.arange(lengths.sum()) + np.repeat(starts - (ends - lengths), lengths)


def as_table(ragged: np.ndarray, starts: np.ndarray, lengths: np.ndarray, padding: int) -> np.ndarray:
    """(rows, longest), some rows of a ragged array, with ``padding`` after the end of each."""
    columns = np.arange(lengths.max(initial=0))
    return np.where(columns < lengths[:, None], ragged.take(starts[:, None] + columns, mode="clip"), padding)
