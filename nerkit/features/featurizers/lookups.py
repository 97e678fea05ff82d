"""Featurizers that look words, tags or characters up in a list from the training data."""

from collections.abc import Sequence
from itertools import chain, count, repeat

import numpy as np
from overrides import override

from nerkit.features.featurizers.base import Featurizer, numbered, pad, pad_joined
from nerkit.text.sentence import Sentence

NO_CHARACTER = -1
"""Pads a spelling. It cannot be 0, which is an unknown character and is read like any other."""


class WordFeaturizer(Featurizer):
    """Gives ``words``, (sentences, words). A word that is not listed is tried in lower case."""

    def __init__(self, words: Sequence[str]) -> None:
        self.numbers = numbered(words)

    @override
    def __call__(self, sentences: Sequence[Sentence]) -> dict[str, np.ndarray]:
        number_of = self.numbers.get
        rows = [[number_of(word) or number_of(word.lower(), 0) for word in s.words] for s in sentences]
        return {"words": pad(rows)}


class TagFeaturizer(Featurizer):
    """Gives ``tags``, (sentences, words): the number of each word's part of speech."""

    def __init__(self, tags: Sequence[str]) -> None:
        self.numbers = numbered(tags)

    @override
    def __call__(self, sentences: Sequence[Sentence]) -> dict[str, np.ndarray]:
        rows = [[self.numbers.get(tag, 0) for tag in sentence.pos or ()] for sentence in sentences]
        return {"tags": pad(rows)}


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
    def __call__(self, sentences: Sequence[Sentence]) -> dict[str, np.ndarray]:
        words = list(chain.from_iterable(sentence.words for sentence in sentences))
        row_of_word = dict(zip(dict.fromkeys(words), count()))
        rows = pad_joined(map(row_of_word.__getitem__, words), list(map(len, sentences)))
        return {"words": rows, "characters": self._spell(list(row_of_word))}

    def _spell(self, words: Sequence[str]) -> np.ndarray:
        edge = self.edge
        # An empty word is read as one space, so that every spelling has a character.
        spellings = [word[:edge] + word[-edge:] if len(word) > 2 * edge else word or " " for word in words]
        numbers = map(self.numbers.get, "".join(spellings), repeat(0))
        return pad_joined(numbers, list(map(len, spellings)), NO_CHARACTER)
