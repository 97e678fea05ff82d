"""The default tokenizer's rule for ASCII, applied to many texts at once as arrays of bytes."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nerkit.text.tokenizers.base import Tokens

_IS_ALPHANUMERIC = np.array([chr(code).isalnum() for code in range(128)])
_IS_VISIBLE = np.array([not chr(code).isspace() for code in range(128)])


def tokenize_ascii(texts: Sequence[str]) -> list[Tokens]:
    """A run of letters and digits is a token, and so is every other character but white space."""
    # With a space before each text and after the last, no token runs from one text into the next.
    codes = np.frombuffer(f" {' '.join(texts)} ".encode("ascii"), np.uint8)
    is_alphanumeric = _IS_ALPHANUMERIC.take(codes)
    is_visible = _IS_VISIBLE.take(codes)
    # Boundary i lies between the codes i and i + 1, and so at offset i of the joined texts.
    divides = ~(is_alphanumeric[:-1] & is_alphanumeric[1:])
    starts = np.flatnonzero(divides & is_visible[1:])  # (tokens,)
    ends = np.flatnonzero(divides & is_visible[:-1])  # (tokens,)
    # With a space before each token that follows another directly, the words are what lies between spaces.
    crowded = np.flatnonzero(divides & is_visible[:-1] & is_visible[1:])
    words = np.insert(codes, crowded + 1, ord(" ")).tobytes().decode().split()

    text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])  # (texts + 1,)
    first_tokens = starts.searchsorted(text_starts)  # (texts + 1,)
    origins = np.repeat(text_starts[:-1], np.diff(first_tokens))  # (tokens,), where each one's text starts.
    spans = list(zip((starts - origins).tolist(), (ends - origins).tolist(), strict=True))
    return [Tokens(words[first:end], spans[first:end]) for first, end in pairwise(first_tokens.tolist())]
