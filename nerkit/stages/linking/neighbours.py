"""Vectors of length 1, kept in a byte a number, and the search for the nearest among a million."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

_SCALE = 127
_NAMES_A_CELL = 500
_CELLS_READ = 12
_ROUNDS = 6
_SAMPLES_A_CELL = 40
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
        centres: (cells, dimensions)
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
        centres = unpacked(sample[:cell_count])
        for _ in range(_ROUNDS):
            centres = unpacked(sums_by_group(sample, _nearest_centres(sample, centres), cell_count))
        cells = _nearest_centres(vectors, centres)
        names = np.argsort(cells, kind="stable").astype(np.int32)
        cell_starts = np.searchsorted(cells[names], np.arange(cell_count + 1))
        return cls(vectors[names], names, np.argsort(names).astype(np.int32), centres, cell_starts)

    def of_names(self, names: np.ndarray) -> np.ndarray:
        return unpacked(self.vectors[self.rows[names]])

    def nearest(self, vector: np.ndarray, count: int) -> np.ndarray:
        """The numbers of about the ``count`` names that are nearest to one vector."""
        cells = _highest(self.centres @ vector, _CELLS_READ)
        stretches = list(map(slice, self.cell_starts[cells].tolist(), self.cell_starts[cells + 1].tolist()))
        cosines = np.concatenate([self.vectors[rows].astype(np.float32) @ vector for rows in stretches])
        return np.concatenate([self.names[rows] for rows in stretches])[_highest(cosines, count)]


def _highest(scores: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(scores, -count)[-count:] if len(scores) > count else np.arange(len(scores))


def _nearest_centres(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    parts = np.array_split(vectors, 1 + len(vectors) // 4096)
    return np.concatenate([(unpacked(part) @ centres.T).argmax(axis=1) for part in parts])
