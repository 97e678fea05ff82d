"""Vectors of length 1, kept in a byte a number, and the search for the nearest among a million."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from scipy.sparse import csr_array

from nerkit.features.ragged import bounds_of

_SCALE = 127
_NAMES_A_CELL = 125
_CELLS_READ = 16
# With more cells than this, their vectors no longer fit in the cache, and a search reads fewer.
_MANY_CELLS = 1_600
_ROUNDS = 4
_SAMPLES_A_CELL = 25
_PART = 20_000
# The vectors of this many pairs stay in the processor's cache.
_PAIRS_AT_ONCE = 192


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6)


def packed(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length 1, in int8. A cosine is then out by about 0.003."""
    return np.rint(_SCALE * unit(vectors)).astype(np.int8)


def unpacked(vectors: np.ndarray) -> np.ndarray:
    return np.multiply(vectors, 1 / _SCALE, dtype=np.float32)


def cosines_of_pairs(
    vectors: np.ndarray, left: np.ndarray, packed_vectors: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """(pairs,) For each pair, the product of the row ``left`` of one array and ``right`` of the other."""
    products = np.empty(len(left), np.float32)
    for start in range(0, len(left), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        partners = packed_vectors.take(right[part], axis=0).astype(np.float32)
        products[part] = np.einsum("pd,pd->p", vectors.take(left[part], axis=0), partners)
    return products / _SCALE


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

    def cosines(self, vectors: np.ndarray, vector: np.ndarray, name: np.ndarray) -> np.ndarray:
        """(pairs,) The cosine of each pair of one of ``vectors`` and a name."""
        return cosines_of_pairs(vectors, vector, self.vectors, self.rows[name])

    def nearest(self, vectors: np.ndarray, count: int) -> list[np.ndarray]:
        """For each vector, the numbers of about the ``count`` names that are nearest to it."""
        # Products of whole numbers are not rounded, so no answer depends on the other vectors of a batch.
        queries = packed(vectors).astype(np.float32)
        cell_count = _CELLS_READ if len(self.centres) <= _MANY_CELLS else _CELLS_READ // 4
        to_centres = queries @ self.centres.T  # (queries, cells)
        # A visit is one query reading one cell. The products of all visits lie one after another.
        cells = np.array([highest(own, cell_count) for own in to_centres])  # (queries, visits of each)
        bounds = bounds_of(np.diff(self.cell_starts)[cells.ravel()])  # (visits + 1,)
        products = self._products(queries, cells, bounds)

        of_queries = pairwise(bounds[:: cells.shape[1]].tolist())
        best = [start + highest(products[start:end], count) for start, end in of_queries]
        places = np.concatenate(best)
        visit = bounds.searchsorted(places, "right") - 1
        names = self.names[self.cell_starts[cells.ravel()[visit]] + places - bounds[visit]]
        return [names[start:end] for start, end in pairwise(accumulate(map(len, best), initial=0))]

    def _products(self, queries: np.ndarray, cells: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Each cell is unpacked once and multiplied by all that visit it, which is faster than by each."""
        products = np.empty(bounds[-1], np.float32)
        by_cell = cells.ravel().argsort()  # (visits,)
        visited, first_visits = np.unique(cells.ravel()[by_cell], return_index=True)
        for cell, (first, end) in zip(visited, pairwise([*first_visits, len(by_cell)]), strict=True):
            visits = by_cell[first:end]
            in_cell = self.vectors[self.cell_starts[cell] : self.cell_starts[cell + 1]].astype(np.float32)
            places = bounds[visits, None] + np.arange(len(in_cell))  # (its visits, its names)
            products[places] = queries[visits // cells.shape[1]] @ in_cell.T
        return products


def highest(scores: np.ndarray, count: int) -> np.ndarray:
    """The positions of the ``count`` highest scores, in no order."""
    return scores.argpartition(-count)[-count:] if len(scores) > count else np.arange(len(scores))


def _nearest_centres(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    parts = np.array_split(vectors, 1 + len(vectors) // 1024)
    return np.concatenate([(part.astype(np.float32) @ centres.T).argmax(axis=1) for part in parts])
