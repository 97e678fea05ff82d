"""Featurizers that look words, tags or characters up in a list from the training data."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from overrides import override

from nerkit.features.featurizers.base import Features, Featurizer, numbered, pad
from nerkit.features.ragged import as_array, as_table, bounds_of
from nerkit.features.words import NumberedWords

NO_CHARACTER = -1
"""Pads a spelling. It cannot be 0, which is an unknown character and is read like any other."""


class WordFeaturizer(Featurizer):
    """Gives ``words``, (sentences, words). A word that is not listed is tried in lower case."""

    def __init__(self, words: Sequence[str]) -> None:
        self.numbers = numbered(words)

    @override
    def prepare(self, words: NumberedWords) -> Features:
        number_of = self.numbers.get
        by_distinct = as_array(number_of(word) or number_of(word.lower(), 0) for word in words.distinct)
        by_word = by_distinct[words.numbers]
        return Features(words.lengths, lambda chosen: {"words": words.table(by_word, chosen)})


class TagFeaturizer(Featurizer):
    """Gives ``tags``, (sentences, words): the number of each word's part of speech."""

    def __init__(self, tags: Sequence[str]) -> None:
        self.numbers = numbered(tags)

    @override
    def prepare(self, words: NumberedWords) -> Features:
        def cut(chosen: np.ndarray) -> dict[str, np.ndarray]:
            by_sentence = (words.sentences[number].pos or () for number in chosen)
            return {"tags": pad([[self.numbers.get(tag, 0) for tag in tags] for tags in by_sentence])}

        return Features(words.lengths, cut)


class CharacterFeaturizer(Featurizer):
    """Spells each distinct word of a batch once.

    It gives ``characters``, (distinct words, longest spelling), and ``words``, (sentences, words), which
    holds each word's row in ``characters``.

    Args:
        characters: The characters that have a number.
        edge: A word of more than twice this many characters is spelled by its two ends.
    """

    def __init__(self, characters: Sequence[str], edge: int) -> None:
        self.numbers = numbered(characters)
        self.edge = edge

    @override
    def prepare(self, words: NumberedWords) -> Features:
        edge = self.edge
        # An empty word is read as one space, so that every spelling has a character.
        spellings = [
            word[:edge] + word[-edge:] if len(word) > 2 * edge else word or " " for word in words.distinct
        ]
        lengths = as_array(map(len, spellings))  # (distinct words,)
        characters = as_array(map(self.numbers.get, "".join(spellings), repeat(0)))
        spelled = as_table(characters, bounds_of(lengths)[:-1], lengths, NO_CHARACTER)

        def cut(chosen: np.ndarray) -> dict[str, np.ndarray]:
            # A padding word reads the spelling of the batch's first word, and so adds no row.
            first_word = words.numbers[words.starts[chosen[0]]]
            table = words.table(words.numbers, chosen, padding=first_word)  # (sentences, words)
            # This is faster than np.unique, which sorts.
            is_in_batch = np.zeros(len(spelled), bool)
            is_in_batch[table] = True
            in_batch = np.flatnonzero(is_in_batch)
            row_of_word = np.empty(len(spelled), np.int64)
            row_of_word[in_batch] = np.arange(len(in_batch))
            longest = lengths[in_batch].max()
            return {"words": row_of_word[table], "characters": spelled[in_batch, :longest]}

        return Features(words.lengths, cut)
