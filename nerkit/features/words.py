"""The words of many sentences as one array of numbers, from which batches are cut with no loop over words."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count

import numpy as np

from nerkit.features.ragged import as_array, as_table, bounds_of
from nerkit.text.sentence import Sentence


class NumberedWords:
    """Numbers each distinct word of some sentences, so that a featurizer looks it up only once.

    Attributes:
        sentences: The sentences.
        distinct: The distinct words. A word's number is its place here.
        numbers: (all words,), the ragged array of each sentence's words, with its context on either side.
        bounds: (sentences + 1,), where each sentence's context begins in ``numbers``, and the last one ends.
        starts: (sentences,), where each sentence's own words begin.
        lengths: (sentences,), how many those are.
    """

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        in_context = [own.in_context if own.before or own.after else own.words for own in sentences]
        number_of: dict[str, int] = defaultdict(count().__next__)  # A new word gets the next number.
        self.numbers = as_array(map(number_of.__getitem__, chain.from_iterable(in_context)))
        self.distinct = list(number_of)
        self.bounds = bounds_of(as_array(map(len, in_context)))
        self.starts = self.bounds[:-1] + as_array([len(own.before) for own in sentences])
        self.lengths = as_array([len(own.words) for own in sentences])

    def table(self, values: np.ndarray, chosen: np.ndarray, padding: int = 0) -> np.ndarray:
        """(chosen, longest), the values of the chosen sentences' own words, given one for all words."""
        return as_table(values, self.starts[chosen], self.lengths[chosen], padding)
