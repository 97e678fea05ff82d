"""The featurizer of the transformer embedder."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from overrides import override

from nerkit.features.featurizers.base import Features, Featurizer
from nerkit.features.pieces import PieceTokenizer
from nerkit.features.ragged import as_array, as_table, bounds_of, places_in
from nerkit.features.words import NumberedWords
from nerkit.text.windows import windows


class _Rows(NamedTuple):
    """The inputs of the encoder, as stretches of one array that holds the pieces of all sentences.

    Attributes:
        per_sentence: (sentences,), how many rows each sentence has. Its rows follow one another.
        starts: (rows,), the first piece that each row reads.
        lengths: (rows,), how many it reads.
        pooled_starts: (rows,), the first piece whose state in this row goes into a word's vector.
        pooled_lengths: (rows,), how many those are.
    """

    per_sentence: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    pooled_starts: np.ndarray
    pooled_lengths: np.ndarray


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
    def prepare(self, words: NumberedWords) -> Features:
        by_distinct = self.tokenizer.tokenize(words.distinct)
        distinct_counts = as_array(map(len, by_distinct))  # (distinct words,)
        distinct_starts = bounds_of(distinct_counts)[:-1]
        piece_counts = distinct_counts[words.numbers]  # (all words,)
        distinct_pieces = as_array(chain.from_iterable(by_distinct))
        pieces = distinct_pieces[places_in(distinct_starts[words.numbers], piece_counts)]  # (all pieces,)
        rows = self._lay_out(words, bounds_of(piece_counts))
        first_rows = bounds_of(rows.per_sentence)[:-1]  # (sentences,)

        def cut(chosen: np.ndarray) -> dict[str, np.ndarray]:
            own = places_in(first_rows[chosen], rows.per_sentence[chosen])  # (rows,)
            starts = rows.starts[own]
            encoded = self._between_special_pieces(pieces, starts, rows.lengths[own])
            row_origins = np.arange(len(own)) * encoded["ids"].shape[1] + len(self.tokenizer.special.opening)
            places = places_in(row_origins + rows.pooled_starts[own] - starts, rows.pooled_lengths[own])
            return encoded | self._pooled(places, words.table(piece_counts, chosen).ravel())

        # The windows of a sentence all have one length.
        return Features(rows.per_sentence * (rows.lengths[first_rows] + self.special_count), cut)

    def sample_rows(self, lengths: Sequence[int]) -> dict[str, np.ndarray]:
        """Make ``ids`` and ``attention`` for rows of ordinary text, to trace or to check an encoder with.

        Args:
            lengths: The pieces in each row, the special ones included. No row is made longer than it may be.
        """
        words = "the first of two new reports was read in may , and then again ."
        pieces = np.tile(as_array(chain.from_iterable(self.tokenizer.tokenize(words.split()))), max(lengths))
        counts = (as_array(lengths) - self.special_count).clip(1, self.window_size)
        return self._between_special_pieces(pieces, np.zeros_like(counts), counts)

    def _lay_out(self, words: NumberedWords, first_pieces: np.ndarray) -> _Rows:
        """Divide the sentences into rows, given (all words + 1,) where each word's pieces begin."""
        starts = first_pieces[words.bounds[:-1]]  # (sentences,)
        lengths = first_pieces[words.bounds[1:]] - starts
        # The context on either side is read, but only the sentence's own words get vectors.
        own_starts = first_pieces[words.starts]
        own_ends = first_pieces[words.starts + words.lengths]

        too_long = np.flatnonzero(lengths > self.window_size).tolist()
        divided = {number: windows(int(lengths[number]), self.window_size) for number in too_long}
        per_sentence = np.ones_like(lengths)
        per_sentence[too_long] = list(map(len, divided.values()))
        first_rows = bounds_of(per_sentence)
        row_starts, pooled_starts, pooled_ends = (
            np.repeat(by_sentence, per_sentence) for by_sentence in (starts, own_starts, own_ends)
        )
        for number, own in divided.items():
            for row, window in enumerate(own, first_rows[number]):
                row_starts[row] += window.start
                # A piece is pooled in the window where it is most central. Piece i has its centre at 2i + 1.
                pooled_starts[row] = max(own_starts[number], starts[number] + window.centres.start // 2)
                pooled_ends[row] = min(own_ends[number], starts[number] + window.centres.stop // 2)
        row_lengths = np.repeat(lengths.clip(max=self.window_size), per_sentence)
        pooled_lengths = (pooled_ends - pooled_starts).clip(min=0)
        return _Rows(per_sentence, row_starts, row_lengths, pooled_starts, pooled_lengths)

    def _between_special_pieces(
        self, pieces: np.ndarray, starts: np.ndarray, lengths: np.ndarray
    ) -> dict[str, np.ndarray]:
        """``ids`` and ``attention`` for the rows that read these (rows,) stretches of ``pieces``."""
        special = self.tokenizer.special
        opening = len(special.opening)
        # Each row is first read with as many of its neighbours' pieces as it has special ones.
        full_lengths = lengths + self.special_count
        ids = as_table(pieces, starts - opening, full_lengths, special.padding)  # (rows, pieces)
        ids[:, :opening] = special.opening
        for place, piece in enumerate(special.closing, opening):
            ids[np.arange(len(ids)), lengths + place] = piece
        return {"ids": ids, "attention": (np.arange(ids.shape[1]) < full_lengths[:, None]).astype(np.int64)}

    def _pooled(self, places: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
        """``places`` and ``offsets``, from the places of all pieces and (sentences * words,) their counts."""
        if self.pooling in ("first", "last"):
            word_ends = counts.cumsum()
            chosen = word_ends - counts if self.pooling == "first" else word_ends - 1
            places = places[chosen[counts > 0]]
            counts = counts.clip(max=1)
        return {"places": places, "offsets": counts.cumsum() - counts}
