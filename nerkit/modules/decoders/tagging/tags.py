"""Reading entities from BIO tags. ``tagger.py`` says how tags are numbered. Nothing here needs torch."""

from collections.abc import Iterator, Sequence
from typing import Any

from nerkit.text.sentence import TokenEntity

OUTSIDE = 0
BEGIN, INSIDE = 0, 1  # The order of each label's two tags.


def tag_of(label: Any, kind: int) -> Any:
    """The number of a label's `BEGIN` or `INSIDE` tag. ``label`` is a number, or an array of them."""
    return 1 + 2 * label + kind


def tag_names(labels: Sequence[str]) -> list[str]:
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


def read_tags(tags: Sequence[int], scores: Sequence[float], labels: Sequence[str]) -> Iterator[TokenEntity]:
    """One sentence's entities. Any tag but O starts one, which runs on over its label's I tags."""
    start = 0
    while start < len(tags):
        end = start + 1
        if tags[start] != OUTSIDE:
            label = (tags[start] - 1) // 2
            inside_tag = tag_of(label, INSIDE)
            while end < len(tags) and tags[end] == inside_tag:
                end += 1
            yield TokenEntity(labels[label], ((start, end),), min(scores[start:end]))
        start = end
