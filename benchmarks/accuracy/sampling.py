"""Random samples of documents, measured in words, since that is what annotation costs."""

import random
from collections.abc import Sequence

from nerkit import Document
from nerkit.annotation.suggesting.worth import words_of


def word_count(documents: Sequence[Document]) -> int:
    return sum(len(words_of(document.text)) for document in documents)


def samples(documents: Sequence[Document], seed: int, *sizes: int) -> list[list[Document]]:
    """Random samples that share no document, each of at least so many words while the documents last."""
    left = random.Random(seed).sample(documents, len(documents))
    drawn: list[list[Document]] = []
    for size in sizes:
        drawn.append([])
        while left and size > 0:
            drawn[-1].append(left.pop())
            size -= word_count(drawn[-1][-1:])
    return drawn
