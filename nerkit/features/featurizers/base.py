"""What every featurizer does, and the helpers that they share."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nerkit.features.ragged import as_array, as_table, bounds_of
from nerkit.features.words import NumberedWords
from nerkit.text.sentence import Sentence


class Features(NamedTuple):
    """What a featurizer has worked out for many sentences at once.

    Attributes:
        sizes: (sentences,), what each counts towards the budget of a batch.
        cut: Gives the named arrays that the embedder's ``forward`` receives, for the sentences with the
            given numbers.
    """

    sizes: np.ndarray
    cut: Callable[[np.ndarray], Mapping[str, Any]]


class Featurizer:
    """The host's half of an embedder. It holds no weights, so it can be sent to a worker process.

    This class itself serves an embedder that needs no input but the mask.
    """

    def prepare(self, words: NumberedWords) -> Features:
        """Do the work that does not depend on which sentences share a batch."""
        return Features(words.lengths, lambda chosen: {})

    def __call__(self, sentences: Sequence[Sentence]) -> Mapping[str, Any]:
        """The arrays of these sentences as one batch."""
        return self.prepare(NumberedWords(sentences)).cut(np.arange(len(sentences)))


def pad(rows: Sequence[Sequence[int]], value: int = 0) -> np.ndarray:
    """Lists of numbers as one (rows, longest) array, with ``value`` after the end of each."""
    lengths = as_array(map(len, rows))
    return as_table(as_array(chain.from_iterable(rows)), bounds_of(lengths)[:-1], lengths, value)


def numbered(items: Sequence[str]) -> Mapping[str, int]:
    """Number the items from 1, which leaves 0 for unknown items and for padding."""
    return {item: number for number, item in enumerate(items, 1)}
