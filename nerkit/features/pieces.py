"""From words to an encoder's word pieces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from nerkit.features.backend import BackendEncode

_MAX_CACHED_WORDS = 100_000
# Few pieces are longer than this, so the rest of a huge word need not be tokenized at all.
_CHARACTERS_PER_PIECE = 16

Encode = Callable[[list[str]], list[list[int]]]
"""Gives the ids of the pieces of each text, and adds no special piece."""


@dataclass(frozen=True)
class SpecialPieces:
    """The ids of the pieces that stand for no text.

    Attributes:
        opening: Those that begin a row, such as ``[CLS]``.
        closing: Those that end it.
        padding: The one that fills a row out.
        unknown: The one for what the vocabulary lacks.
        all: Every one.
    """

    opening: list[int]
    closing: list[int]
    padding: int
    unknown: int
    all: list[int]

    @classmethod
    def of(cls, tokenizer: Any) -> Self:
        """Those of a tokenizer of the transformers library."""
        encoded = tokenizer("a", return_special_tokens_mask=True)
        ids = encoded["input_ids"]
        ordinary = [place for place, special in enumerate(encoded["special_tokens_mask"]) if not special]
        padding = tokenizer.pad_token_id or 0
        unknown = padding if tokenizer.unk_token_id is None else tokenizer.unk_token_id
        return cls(ids[: ordinary[0]], ids[ordinary[-1] + 1 :], padding, unknown, tokenizer.all_special_ids)


class PieceTokenizer:
    """Tokenizes words into pieces, each distinct word only once.

    Every word gets at least one piece: the unknown one, if the tokenizer gives it none. Text that looks like
    a special token, such as ``[SEP]``, is ordinary text.

    Args:
        encode: The encoder's own tokenizer.
        special: Its special pieces.
        pieces_per_word: A word is truncated to this many pieces.
    """

    def __init__(self, encode: Encode, special: SpecialPieces, pieces_per_word: int) -> None:
        self._encode = encode
        self.special = special
        self.pieces_per_word = pieces_per_word
        self._max_characters = pieces_per_word * _CHARACTERS_PER_PIECE
        self._cache: dict[str, tuple[int, ...]] = {}
        self._special_ids = set(special.all)

        # Byte-level BPE marks the start of a word only if it is given the space before it.
        both_words, first_word, second_word = encode(["a b", "a", "b"])
        self._word_prefix = "" if both_words == first_word + second_word else " "

    @classmethod
    def of(cls, tokenizer: Any, pieces_per_word: int) -> Self:
        """One that uses a tokenizer of the transformers library."""
        # What transformers adds around the tokenizers library takes as long as the tokenizing itself.
        backend = getattr(tokenizer, "backend_tokenizer", None)
        encode = partial(_encode_with, tokenizer) if backend is None else BackendEncode(backend)
        return cls(encode, SpecialPieces.of(tokenizer), pieces_per_word)

    def tokenize(self, words: Sequence[str]) -> list[tuple[int, ...]]:
        """Give the ids of the pieces of each word."""
        if len(self._cache) > _MAX_CACHED_WORDS:
            self._cache.clear()
        new_words = set(words).difference(self._cache)
        if new_words:
            self._add_to_cache(list(new_words))
        tokenized = list(map(self._cache.__getitem__, words))
        # A huge word is not worth its memory, since it will hardly come again.
        for word in new_words:
            if len(word) > self._max_characters:
                del self._cache[word]
        return tokenized

    def _add_to_cache(self, words: list[str]) -> None:
        unknown = self.special.unknown
        texts = [self._word_prefix + word[: self._max_characters] for word in words]
        # A lone surrogate cannot be passed to the tokenizer, so it becomes a question mark.
        texts = [text if text.isascii() else text.encode(errors="replace").decode() for text in texts]
        for word, ids in zip(words, self._encode(texts), strict=True):
            kept = ids[: self.pieces_per_word]
            if not self._special_ids.isdisjoint(kept):
                kept = [unknown if piece in self._special_ids else piece for piece in kept]
            self._cache[word] = tuple(kept) or (unknown,)


def _encode_with(tokenizer: Any, texts: list[str]) -> list[list[int]]:
    return tokenizer(
        texts,
        add_special_tokens=False,
        split_special_tokens=True,
        return_attention_mask=False,
        return_token_type_ids=False,
        verbose=False,
    )["input_ids"]
