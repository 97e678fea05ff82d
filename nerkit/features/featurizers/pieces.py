"""The featurizer of the transformer embedder."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from overrides import override

from nerkit.features.featurizers.base import Featurizer, pad
from nerkit.features.pieces import PieceTokenizer
from nerkit.text.sentence import Sentence
from nerkit.text.windows import windows


class _Row(NamedTuple):
    """One input of the encoder, and the columns whose states go into the sentence's word vectors."""

    ids: list[int]
    pooled_start: int
    pooled_end: int


class PieceFeaturizer(Featurizer):
    """Lays the word pieces of sentences out in rows that an encoder can read.

    A sentence and its context make one row, or several overlapping windows if they are too long. It gives:

    - ``ids``, (rows, pieces): the pieces, between the encoder's special ones and padded.
    - ``attention``, (rows, pieces): 1 on all but the padding.
    - ``places``, (pooled pieces,): where the pieces of each word lie in the flattened rows, word after word.
    - ``offsets``, (sentences * words,): where each word begins in ``places``. A padding word has no pieces.

    Args:
        tokenizer: Tokenizes words into pieces.
        row_length: The most pieces in a row, the special ones included.
        pooling: With ``first`` or ``last``, ``places`` holds only that piece of each word.
    """

    def __init__(self, tokenizer: PieceTokenizer, row_length: int, pooling: str) -> None:
        self.tokenizer = tokenizer
        self.row_length = row_length
        self.special_count = len(tokenizer.special.opening) + len(tokenizer.special.closing)
        self.window_size = row_length - self.special_count
        self.pooling = pooling

    @override
    def sizes(self, sentences: Sequence[Sentence]) -> list[int]:
        sizes = []
        for words in self.tokenizer.tokenize(sentence.in_context for sentence in sentences):
            piece_count = sum(map(len, words))
            row_count = len(windows(piece_count, self.window_size))
            row_length = min(piece_count, self.window_size) + self.special_count
            sizes.append(row_count * row_length)
        return sizes

    @override
    def __call__(self, sentences: Sequence[Sentence]) -> dict[str, np.ndarray]:
        rows: list[_Row] = []
        pieces_per_word = []
        tokenized = self.tokenizer.tokenize(sentence.in_context for sentence in sentences)
        for sentence, words in zip(sentences, tokenized, strict=True):
            # The context on either side is read, but only the sentence's own words get vectors.
            first_word = len(sentence.before)
            own_counts = list(map(len, words[first_word : first_word + len(sentence)]))
            own_start = sum(map(len, words[:first_word]))
            rows += self._rows(list(chain.from_iterable(words)), own_start, own_start + sum(own_counts))
            pieces_per_word.append(own_counts)

        ids = pad([row.ids for row in rows], self.tokenizer.special.padding)  # (rows, pieces)
        columns = np.arange(ids.shape[1])  # (pieces,)
        lengths = np.array([[len(row.ids)] for row in rows])  # (rows, 1)
        pooled_starts = np.array([[row.pooled_start] for row in rows])  # (rows, 1)
        pooled_ends = np.array([[row.pooled_end] for row in rows])  # (rows, 1)
        places = np.flatnonzero((columns >= pooled_starts) & (columns < pooled_ends))  # (pooled pieces,)

        counts = pad(pieces_per_word).ravel()  # (sentences * words,)
        if self.pooling in ("first", "last"):
            word_ends = counts.cumsum()
            chosen = word_ends - counts if self.pooling == "first" else word_ends - 1
            places = places[chosen[counts > 0]]
            counts = counts.clip(max=1)
        return {
            "ids": ids,
            "attention": (columns < lengths).astype(np.int64),
            "places": places,
            "offsets": counts.cumsum() - counts,
        }

    def sample_rows(self, lengths: Sequence[int]) -> dict[str, np.ndarray]:
        """Make ``ids`` and ``attention`` for rows of ordinary text, to trace or to check an encoder with.

        Args:
            lengths: The pieces in each row, the special ones included. No row is made longer than it may be.
        """
        words = "the first of two new reports was read in may , and then again ."
        pieces = list(chain.from_iterable(self.tokenizer.tokenize([words.split()])[0])) * max(lengths)
        counts = [min(self.window_size, max(1, length - self.special_count)) for length in lengths]
        rows = [self._between_special_pieces(pieces[:count]) for count in counts]
        return {
            "ids": pad(rows, self.tokenizer.special.padding),
            "attention": pad([[1] * len(row) for row in rows]),
        }

    def _rows(self, pieces: list[int], own_start: int, own_end: int) -> Iterator[_Row]:
        """Divide pieces into windows, so that each from ``own_start`` to ``own_end`` is pooled once."""
        for window in windows(len(pieces), self.window_size):
            # A piece is taken from the window where it is most central. Piece i has its centre at 2i + 1.
            start = max(own_start, window.centres.start // 2)
            end = min(own_end, window.centres.stop // 2)
            to_column = len(self.tokenizer.special.opening) - window.start
            ids = self._between_special_pieces(pieces[window.start : window.end])
            yield _Row(ids, start + to_column, end + to_column)

    def _between_special_pieces(self, pieces: list[int]) -> list[int]:
        return self.tokenizer.special.opening + pieces + self.tokenizer.special.closing
