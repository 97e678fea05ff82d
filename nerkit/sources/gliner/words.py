"""A text in GLiNER's own words, and windows over them that respect its limits on words and on pieces."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from nerkit.text.windows import Window


class Word(NamedTuple):
    """A word, its characters in the text, and the number of its pieces."""

    text: str
    start: int
    end: int
    pieces: int


def split_words(processor: Any, text: str, most_pieces: int) -> list[Word]:
    """The words that the package's processor finds, none of them with more than ``most_pieces``.

    To the package, a clause in a script with no spaces is one word, so a word may exceed any window.
    """

    def measured(spans: Sequence[tuple[int, int]]) -> Iterator[Word]:
        texts = [text[start:end] for start, end in spans]
        counts = count_pieces(processor.transformer_tokenizer, texts)
        for word, (start, end), pieces in zip(texts, spans, counts, strict=True):
            if pieces > most_pieces and len(word) > 1:
                middle = (start + end) // 2
                yield from measured([(start, middle), (middle, end)])
            # After a word that the tokenizer drops, the package would place every entity one word too early.
            elif pieces:
                yield Word(word, start, end, pieces)

    return list(measured([(start, end) for _, start, end in processor.words_splitter(text)]))


def count_pieces(tokenizer: Any, words: Sequence[str]) -> list[int]:
    if not words:
        return []
    encoding = tokenizer(list(words), is_split_into_words=True, add_special_tokens=False, verbose=False)
    counts = Counter(encoding.word_ids())
    return [counts[number] for number in range(len(words))]


def word_windows(words: Sequence[Word], most_words: int, most_pieces: int) -> list[Window]:
    """Windows that overlap by half. A span within half of both limits lies whole in the one that owns it."""
    before = [0, *accumulate(word.pieces for word in words)]

    def earliest_start(end: int, parts: int = 1) -> int:
        return max(end - most_words // parts, bisect_left(before, before[end] - most_pieces // parts))

    spans: list[tuple[int, int]] = []
    end = 0
    while end < len(words):
        # A window takes in at least one new word, even if that leaves less room for the overlap.
        start = max(earliest_start(end, parts=2), earliest_start(end + 1))
        end = min(start + most_words, bisect_right(before, before[start] + most_pieces) - 1)
        spans.append((earliest_start(end) if end == len(words) else start, end))
    borders = [0, *(left[1] + right[0] for left, right in pairwise(spans)), 2 * len(words) + 1]
    return [Window(*span, range(*centres)) for span, centres in zip(spans, pairwise(borders), strict=False)]
