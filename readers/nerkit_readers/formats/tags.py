"""What the Hugging Face reader asks of `TagScheme`."""

import re
from collections.abc import Collection, Iterator, Sequence

from nerkit.data import TagScheme

TAG = re.compile(r".*")


def are_prefixed(tags: Collection[str]) -> bool:
    return TagScheme.of(tags).has_roles


def decode(tags: Sequence[str], prefixed: bool = True) -> Iterator[tuple[str, int, int]]:
    return TagScheme.of(tags).spans(tags)
