"""How the entities of a corpus overlap, counted by kind and by pair of labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

from nerkit.text.sentence import TokenEntity


class Overlap(NamedTuple):
    """One way in which two entities share words.

    Attributes:
        kind: ``same`` words. For two continuous entities, one ``inside`` the other, or ``crossing``. Where
            either is discontinuous, one is ``part`` of the other, or they are ``sharing`` some words.
        first: The label of the larger one for ``inside`` and ``part``, and else the first in the alphabet.
        second: The other label.
    """

    kind: str
    first: str
    second: str

    @classmethod
    def between(cls, one: TokenEntity, other: TokenEntity) -> "Overlap":
        """The overlap of two entities that share a word."""
        words, other_words = words_of(one), words_of(other)
        continuous = len(one.fragments) == len(other.fragments) == 1
        if words > other_words or words < other_words:
            outer, inner = (one, other) if words > other_words else (other, one)
            return cls("inside" if continuous else "part", outer.label, inner.label)
        kind = "same" if words == other_words else "crossing" if continuous else "sharing"
        return cls(kind, *sorted([one.label, other.label]))


def words_of(entity: TokenEntity) -> set[int]:
    """The numbers of an entity's words. Those in its gaps do not count."""
    if len(entity.fragments) == 1:
        return set(range(*entity.fragments[0]))
    return {word for start, end in entity.fragments for word in range(start, end)}


@dataclass
class OverlapCounts:
    """The ``entities`` of each label in a corpus, and the ``pairs`` of them that overlap in each way."""

    entities: Counter[str] = field(default_factory=Counter)
    pairs: Counter[Overlap] = field(default_factory=Counter)

    @classmethod
    def count(cls, sentences: Iterable[Sequence[TokenEntity]]) -> "OverlapCounts":
        """Count, given the entities of each sentence."""
        counts = cls()
        for entities in sentences:
            counts.entities.update(entity.label for entity in entities)
            holders = defaultdict(list)
            for entity in entities:
                for word in words_of(entity):
                    holders[word].append(entity)
            pairs = {pair for own in holders.values() for pair in combinations(own, 2)}
            counts.pairs.update(Overlap.between(*pair) for pair in pairs)
        return counts

    def share(self, overlap: Overlap) -> float:
        """The pairs that overlap in this way, for each entity of the rarer of the two labels."""
        rarer = min(self.entities[overlap.first], self.entities[overlap.second])
        return self.pairs[overlap] / max(1, rarer)

    def __add__(self, other: "OverlapCounts") -> "OverlapCounts":
        return OverlapCounts(self.entities + other.entities, self.pairs + other.pairs)

    def to_json(self) -> dict[str, Any]:
        pairs = [[*overlap, count] for overlap, count in sorted(self.pairs.items())]
        return {"entities": dict(sorted(self.entities.items())), "pairs": pairs}

    @classmethod
    def from_json(cls, saved: dict[str, Any] | None) -> "OverlapCounts | None":
        """A model of the first release has no counts."""
        if saved is None:
            return None
        pairs = {Overlap(kind, first, second): count for kind, first, second, count in saved["pairs"]}
        return cls(Counter(saved["entities"]), Counter(pairs))
