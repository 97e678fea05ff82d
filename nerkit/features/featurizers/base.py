"""What every featurizer does, and the helpers that they share."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from nerkit.text.sentence import Sentence


class Featurizer:
    """The host's half of an embedder. It holds no weights, so it can be sent to a worker process.

    This class itself serves an embedder that needs no input but the mask.
    """

    def __call__(self, sentences: Sequence[Sentence]) -> Mapping[str, Any]:
        """The named arrays that the embedder's ``forward`` receives, as tensors, for this batch."""
        return {}

    def sizes(self, sentences: Sequence[Sentence]) -> list[int]:
        """What each sentence counts towards the budget of a batch."""
        return [len(sentence) for sentence in sentences]


def pad(rows: Sequence[Sequence[int]], value: int = 0) -> np.ndarray:
    """Lists of numbers as one (rows, longest) array, with ``value`` after the end of each."""
    return pad_joined(chain.from_iterable(rows), list(map(len, rows)), value)


def pad_joined(numbers: Iterable[int], lengths: Sequence[int], value: int = 0) -> np.ndarray:
    """What `pad` gives, for rows of these ``lengths`` whose ``numbers`` come one row after another."""
    is_real = np.arange(max(lengths, default=0)) < np.array(lengths, np.int64)[:, None]  # (rows, longest)
    padded = np.full(is_real.shape, value, np.int64)
    padded[is_real] = np.fromiter(numbers, np.int64, sum(lengths))
    return padded


def numbered(items: Sequence[str]) -> Mapping[str, int]:
    """Number the items from 1, which leaves 0 for unknown items and for padding."""
    return {item: number for number, item in enumerate(items, 1)}
