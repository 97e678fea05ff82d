"""How a document's entities lie among each other, and among its tokens and sentences."""

import functools
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal

from nerkit.data.document import Document, Entity, Span

Overlap = Literal["no", "left", "right", "multiple"]
Place = tuple[int, int]


def overlapping_fragments(entities: Sequence[Entity]) -> Iterator[tuple[Place, Place]]:
    """Each pair of fragments that share a character, both as (entity's index, fragment's index)."""
    fragments = sorted(
        (start, end, (i, j))
        for i, entity in enumerate(entities)
        for j, (start, end) in enumerate(entity.fragments)
    )
    active: list[tuple[int, Place]] = []
    for start, end, place in fragments:
        active = [pair for pair in active if pair[0] > start]
        yield from ((other, place) for _, other in active if other[0] != place[0])
        active.append((end, place))


def overlapping_pairs(first: Sequence[Entity], second: Sequence[Entity]) -> set[tuple[int, int]]:
    """An index into each list, for each entity of one that shares a character with an entity of the other."""
    pairs = (sorted((i, j)) for (i, _), (j, _) in overlapping_fragments([*first, *second]))
    return {(i, j - len(first)) for i, j in pairs if i < len(first) <= j}


def contains(outer: Entity, inner: Entity) -> bool:
    """Whether each fragment of ``inner`` lies within a fragment of ``outer``."""
    return all(any(a <= start and end <= b for a, b in outer.fragments) for start, end in inner.fragments)


def nested_entities(entities: Sequence[Entity]) -> set[Entity]:
    """The entities that lie within another or hold another. Two labels on one span count."""
    nested: set[int] = set()
    for (i, _), (j, _) in overlapping_fragments(entities):
        if contains(entities[i], entities[j]) or contains(entities[j], entities[i]):
            nested.update((i, j))
    return {entities[i] for i in nested}


def nesting_levels(entities: Sequence[Entity]) -> list[int]:
    """For each entity, 1 if it lies within no other, else one more than the deepest that holds it."""
    order = sorted(range(len(entities)), key=lambda i: sum(a - b for a, b in entities[i].fragments))
    rank = {index: position for position, index in enumerate(order)}
    holders: list[list[int]] = [[] for _ in entities]
    for (i, _), (j, _) in overlapping_fragments(entities):
        outer, inner = (i, j) if rank[i] < rank[j] else (j, i)
        if contains(entities[outer], entities[inner]):
            holders[inner].append(outer)
    levels = [1] * len(entities)
    for index in order:
        levels[index] += max((levels[outer] for outer in holders[index]), default=0)
    return levels


def overlap_classes(entities: Sequence[Entity]) -> dict[Entity, Overlap]:
    """For each discontinuous entity, which of its fragments share text with other entities.

    None is "no", only the first is "left", only the last is "right", and anything else is "multiple".
    """
    shared: dict[int, set[int]] = {i: set() for i, entity in enumerate(entities) if entity.discontinuous}
    if not shared:
        return {}
    for pair in overlapping_fragments(entities):
        for i, fragment in pair:
            if i in shared:
                shared[i].add(fragment)

    def overlap(fragments: set[int], last: int) -> Overlap:
        if not fragments:
            return "no"
        return "left" if fragments == {0} else "right" if fragments == {last} else "multiple"

    return {entities[i]: overlap(found, len(entities[i].fragments) - 1) for i, found in shared.items()}


class Layout:
    """A document's tokens and sentences: its own, or else those of the default tokenizer and splitter."""

    def __init__(self, document: Document) -> None:
        self._document = document

    @functools.cached_property
    def tokens(self) -> Sequence[Span]:
        own = self._document.tokens
        return _default_tokens(self._document.text) if own is None else own

    @functools.cached_property
    def sentences(self) -> Sequence[Span]:
        own = self._document.sentences
        return _default_sentences(self._document.text) if own is None else own

    def length(self, entity: Entity) -> int:
        """The number of tokens that the entity touches. Gaps do not count."""
        return len({token for fragment in entity.fragments for token in self.tokens_in(fragment)})

    def sentence_of(self, entity: Entity) -> int:
        """The index of the sentence in which the entity starts, or of the one before it if in none."""
        return max(0, bisect_right(self.sentences, entity.start, key=lambda span: span[0]) - 1)

    def sentence_length(self, index: int) -> int:
        """The number of tokens in a sentence."""
        return len(self.tokens_in(self.sentences[index])) if self.sentences else len(self.tokens)

    def tokens_in(self, span: Span) -> range:
        """The numbers of the tokens that ``span`` touches."""
        first = bisect_right(self.tokens, span[0], key=lambda token: token[1])
        return range(first, bisect_left(self.tokens, span[1], key=lambda token: token[0]))


# Several metrics ask about each document in turn.
@functools.lru_cache(maxsize=1)
def _default_tokens(text: str) -> Sequence[Span]:
    from nerkit.text.tokenizers.words import WordTokenizer

    return WordTokenizer().tokenize(text)


@functools.lru_cache(maxsize=1)
def _default_sentences(text: str) -> Sequence[Span]:
    from nerkit.text.splitters.rules import RuleSplitter

    return RuleSplitter().split(text)
