"""Putting a user's own entities on the words that a network reads, wherever they start and end."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from nerkit.data.document import Entity, Span
from nerkit.text.sentence import Sentence, TokenEntity
from nerkit.text.windows import Window, windows


def place_entities(
    entities: Sequence[Entity], sentences: Sequence[Sentence], window_size: int
) -> Iterator[tuple[int, Window, TokenEntity]]:
    """For each entity: the number of its sentence, its window there, and itself in that window's words.

    An entity takes in all the words that it touches, or else the next one. If it runs over the end of its
    sentence or window, it is cut short there.
    """
    offsets = [span for sentence in sentences for span in sentence.offsets]
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    first_words = [0, *accumulate(map(len, sentences))]

    def in_words(fragment: Span) -> Span:
        first = min(bisect_right(ends, fragment[0]), len(offsets) - 1)
        return first, max(first + 1, bisect_right(starts, fragment[1] - 1))

    for entity in entities:
        spans = [in_words(fragment) for fragment in entity.fragments]  # Counted from the document's start.
        number = bisect_right(first_words, spans[0][0]) - 1
        length = len(sentences[number])
        whole = TokenEntity(entity.label, tuple(spans)).shifted(-first_words[number])
        choices = windows(length, window_size)
        end = min(whole.end, length)
        if not any(own.start <= whole.start and end <= own.end for own in choices):
            end = whole.start + 1  # It fits no window, so it is read around its first word.
        window = next(own for own in choices if own.owns(whole.start, end))
        inside = tuple((a, min(b, window.end)) for a, b in whole.fragments if a < window.end)
        yield number, window, TokenEntity(entity.label, inside).shifted(-window.start)
