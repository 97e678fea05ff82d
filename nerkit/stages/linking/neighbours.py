"""Vectors of length 1, kept in a byte a number, and the search for the nearest among a million."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

_SCALE = 127
_NAMES_A_CELL = 125
_CELLS_READ = 16
# With more cells than this, their vectors no longer fit in the cache, and a search reads fewer.
_MANY_CELLS = 1_600
_ROUNDS = 4
_SAMPLES_A_CELL = 25
_PART = 20_000


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)


def packed(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length 1, in int8. A cosine is then out by about 0.003."""
    return np.rint(_SCALE * unit(vectors)).astype(np.int8)


def unpacked(vectors: np.ndarray) -> np.ndarray:
    return np.multiply(vectors, 1 / _SCALE, dtype=np.float32)


def sums_by_group(vectors: np.ndarray, groups: np.ndarray, group_count: int) -> np.ndarray:
    """(groups, dimensions) The direction of the sum of each group's packed vectors, packed too."""
    ones = np.ones(len(groups), np.float32)
    members = csr_array((ones, (groups, np.arange(len(groups)))), shape=(group_count, len(groups)))
    sums = np.empty((group_count, vectors.shape[1]), np.int8)
    for start in range(0, group_count, _PART):
        part = members[start : start + _PART]
        sums[start : start + _PART] = packed(part[:, part.indices] @ unpacked(vectors[part.indices]))
    return sums


@dataclass
class Neighbours:
    """The names' vectors, clustered into cells by k-means. A search reads only the cells that are nearest.

    Attributes:
        vectors: (names, dimensions) The packed vectors, cell after cell.
        names: (names,) The number of the name that each row belongs to.
        rows: (names,) The row of each name.
        centres: (cells, dimensions) Packed too, but in float32.
        cell_starts: (cells + 1,) The first row of each cell.
    """

    vectors: np.ndarray
    names: np.ndarray
    rows: np.ndarray
    centres: np.ndarray
    cell_starts: np.ndarray

    @classmethod
    def of(cls, vectors: np.ndarray) -> "Neighbours":
        cell_count = 1 + len(vectors) // _NAMES_A_CELL
        sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: _SAMPLES_A_CELL * cell_count]]
        centres = sample[:cell_count].astype(np.float32)
        for _ in range(_ROUNDS):
            centres = sums_by_group(sample, _nearest_centres(sample, centres), cell_count).astype(np.float32)
        cells = _nearest_centres(vectors, centres)
        names = np.argsort(cells, kind="stable").astype(np.int32)
        cell_starts = np.searchsorted(cells[names], np.arange(cell_count + 1))
        return cls(vectors[names], names, np.argsort(names).astype(np.int32), centres, cell_starts)

    def of_names(self, names: np.ndarray) -> np.ndarray:
        return unpacked(self.vectors[self.rows[names]])

    def nearest(self, vectors: np.ndarray, count: int) -> Iterator[np.ndarray]:
        """For each vector, the numbers of about the ``count`` names that are nearest to it."""
        # Products of whole numbers are not rounded, so no answer depends on the other vectors of a batch.
        queries = packed(vectors).astype(np.float32)
        cell_count = _CELLS_READ if len(self.centres) <= _MANY_CELLS else _CELLS_READ // 4
        for query, to_centres in zip(queries, queries @ self.centres.T, strict=True):
            cells = highest(to_centres, cell_count)
            starts, sizes = self.cell_starts[cells], self.cell_starts[cells + 1] - self.cell_starts[cells]
            rows = np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
            products = self.vectors.take(rows, axis=0).astype(np.float32) @ query
            yield self.names[rows[highest(products, count)]]


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the ``count`` highest scores, in no order."""
    return scores.argpartition(-count)[-count:] if len(scores) > count else np.arange(len(scores))


def _nearest_centres(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    parts = np.array_split(vectors, 1 + len(vectors) // 1024)
    return np.concatenate([(part.astype(np.float32) @ centres.T).argmax(axis=1) for part in parts])
