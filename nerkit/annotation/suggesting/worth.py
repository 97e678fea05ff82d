"""How much a model would learn from a document, for each word that an annotator must read.

This is uncertainty sampling, with a discount that keeps the chosen documents diverse. A document's worth is a
sum over its distinct words. Each adds its share of the entropy of a candidate that it lies in (the "doubt"),
and a small bonus if no annotated document has it. Once a document with "rash" is chosen, "rash" counts for a
quarter as much in all the others, and after a second such document for a sixteenth.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count

import numpy as np

from nerkit.data.document import Document
from nerkit.text.tokenizers.words import WordTokenizer

_WORDS = WordTokenizer()
# The bonus, in bits: fifty new words equal one candidate with a score of 0.5. So new words decide only where
# the model is sure of nearly everything, as a list of terms always is.
_NEW_WORD = 0.02
# Choosing a document multiplies the weight of each of its words by this.
_DISCOUNT = 0.25
# Opening a document costs as much as reading this many words. Otherwise fragments of a word or two would win.
_OPENING_EFFORT = 10


def words_of(text: str) -> list[str]:
    """The words, with their case folded. Punctuation is no word."""
    return [text[start:end].casefold() for start, end in _WORDS.tokenize(text) if text[start].isalnum()]


class Worth:
    """The worth of each document. It can only fall as others are chosen.

    Args:
        scored: The documents, with their candidates as entities. They are read once, and not kept.
        annotated: The documents whose words are not new.

    Attributes:
        word_counts: The length of each document.
        has_doubts: Whether the model is unsure of any candidate.
    """

    def __init__(self, scored: Iterable[Document], annotated: Sequence[Document]) -> None:
        number_of: dict[str, int] = defaultdict(count().__next__)
        self.word_counts: list[int] = []
        self._words: list[np.ndarray] = []  # (distinct words,) for each document
        self._doubts: list[np.ndarray] = []  # (distinct words,) for each document
        for document in scored:
            words = words_of(document.text)
            doubts = dict.fromkeys(words, 0.0) | _doubts_of(document)
            self.word_counts.append(len(words))
            self._words.append(np.array([number_of[word] for word in doubts], np.int32))
            self._doubts.append(np.array(list(doubts.values()), np.float32))
        self.has_doubts = any(doubts.any() for doubts in self._doubts)

        # A word that only one document has, such as a typo or a serial number, teaches nothing of the rest.
        document_counts = np.bincount(np.concatenate(self._words))  # (vocabulary,)
        self._novelty = _NEW_WORD * (document_counts > 1)
        known = {word for document in annotated for word in words_of(document.text)}
        self._novelty[[number_of[word] for word in known & number_of.keys()]] = 0
        self._weights = np.ones(len(number_of))

    def per_effort(self, document: int) -> float:
        words = self._words[document]
        worth = (self._doubts[document] + self._novelty[words]) @ self._weights[words]
        return float(worth) / (self.word_counts[document] + _OPENING_EFFORT)

    def choose(self, document: int) -> None:
        self._weights[self._words[document]] *= _DISCOUNT


def _doubts_of(document: Document) -> dict[str, float]:
    """Each candidate's entropy, divided among its words. A word that recurs keeps its highest share."""
    doubts: dict[str, float] = {}
    for candidate in document.entities or ():
        words = words_of(candidate.text)
        entropy = _entropy(1.0 if candidate.score is None else candidate.score)
        for word in words:
            doubts[word] = max(doubts.get(word, 0.0), entropy / len(words))
    return doubts


def _entropy(probability: float) -> float:
    """In bits: 1 at even odds, and 0 at certainty."""
    return -sum(share * math.log2(share) for share in (probability, 1 - probability) if 0 < share < 1)
