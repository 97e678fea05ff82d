"""What a model reads and finds, in tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from nerkit.data.document import Entity, Span
from nerkit.data.entity_meta import Attributes


class TokenEntity(NamedTuple):
    """A label and ``(start, end)`` fragments in tokens: in order, ends exclusive, with gaps between them."""

    label: str
    fragments: tuple[Span, ...]
    score: float = 1.0

    @property
    def start(self) -> int:
        return self.fragments[0][0]

    @property
    def end(self) -> int:
        return self.fragments[-1][1]

    def shifted(self, by: int) -> "TokenEntity":
        if not by:
            return self
        return TokenEntity(self.label, tuple((a + by, b + by) for a, b in self.fragments), self.score)


class Unannotated(NamedTuple):
    """Words in which nobody looked for entities of ``label``. The end is exclusive.

    A ``label`` of None stands for every label but those in ``except_labels``.
    """

    start: int
    end: int
    label: str | None = None
    except_labels: tuple[str, ...] = ()

    def applies_to(self, label: str) -> bool:
        return label not in self.except_labels if self.label is None else label == self.label


@dataclass(slots=True)
class Sentence:
    """One or more words, and their character ``offsets`` in the document.

    ``pos`` is None unless an embedder asks for tags. ``entities`` is the gold, and is empty in prediction.
    ``before`` and ``after`` are the words around it, as many as the preprocessor's ``context``.
    In an ``unannotated`` stretch, the absence of an entity teaches nothing.
    ``attributes`` has what is known of each entity's: one that it lacks there is not taught as false.
    The ``rejected`` entities are known to be wrong, even in an unannotated stretch.
    """

    words: list[str]
    offsets: list[Span]
    pos: list[str] | None = None
    entities: list[TokenEntity] = field(default_factory=list)
    before: Sequence[str] = ()
    after: Sequence[str] = ()
    unannotated: Sequence[Unannotated] = ()
    attributes: dict[TokenEntity, Attributes] = field(default_factory=dict)
    rejected: Sequence[TokenEntity] = ()

    def __len__(self) -> int:
        return len(self.words)

    @property
    def in_context(self) -> list[str]:
        return [*self.before, *self.words, *self.after]

    @property
    def teaches_nothing(self) -> bool:
        """Whether nobody looked at any of its words, nor judged an entity in it."""
        return not (self.entities or self.rejected) and Unannotated(0, len(self)) in self.unannotated

    def part(self, start: int, end: int) -> "Sentence":
        """The words from ``start`` to ``end``, with the entities that lie wholly among them."""
        if start == 0 and end >= len(self):
            return self
        inside = [e.shifted(-start) for e in self.entities if start <= e.start and e.end <= end]
        unannotated = tuple(
            stretch._replace(start=max(stretch.start, start) - start, end=min(stretch.end, end) - start)
            for stretch in self.unannotated
            if stretch.start < end and start < stretch.end
        )
        tags = self.pos and self.pos[start:end]
        attributes = {entity.shifted(-start): own for entity, own in self.attributes.items()}
        words, offsets = self.words[start:end], self.offsets[start:end]
        rejected = [e.shifted(-start) for e in self.rejected if start <= e.start and e.end <= end]
        return Sentence(
            words, offsets, tags, inside, unannotated=unannotated, attributes=attributes, rejected=rejected
        )

    def replace_words(
        self, start: int, end: int, words: Sequence[str], pos: Sequence[str] | None = None
    ) -> "Sentence":
        """A copy with other words from ``start`` to ``end``, and its entities and offsets moved to fit.

        Args:
            start: The first word to replace.
            end: The word after the last to replace.
            words: One or more new words. If their number differs, no entity may start or end among the
                old ones, and an entity that holds those grows or shrinks.
            pos: The new words' POS tags, if the sentence has tags. By default the old words' are reused.
        """
        if not (0 <= start < end <= len(self) and words and all(words)):
            raise ValueError("one or more words of a sentence must be replaced by one or more words")
        growth = len(words) - (end - start)
        edges = {edge for entity in self.entities for fragment in entity.fragments for edge in fragment}
        if growth and any(start < edge < end for edge in edges):
            raise ValueError("an entity starts or ends among these words, so their number must stay the same")

        def moved(first: int, after_last: int) -> Span:
            if not growth:
                return first, after_last
            # An unannotated stretch that ends among the old words takes in all of the new.
            new_first = first + growth if first >= end else min(first, start)
            return new_first, after_last if after_last <= start else max(after_last, end) + growth

        entities = [e._replace(fragments=tuple(moved(*part) for part in e.fragments)) for e in self.entities]
        pairs = zip(self.entities, entities, strict=True)
        attributes = {new: self.attributes[old] for old, new in pairs if old in self.attributes}
        unannotated = tuple(Unannotated(*moved(*stretch[:2]), *stretch[2:]) for stretch in self.unannotated)
        rejected = [
            entity._replace(fragments=tuple(moved(*part) for part in entity.fragments))
            for entity in self.rejected
            if not (growth and any(start < edge < end for part in entity.fragments for edge in part))
        ]
        tags = self.pos
        if tags is not None:
            reused = [tags[min(start + number, end - 1)] for number in range(len(words))]
            tags = [*tags[:start], *(pos or reused), *tags[end:]]

        # The characters before each word: the whole document so far for the first, and else a gap.
        previous_ends = [0, *(word_end for _, word_end in self.offsets)]
        gaps = [offset[0] - previous for offset, previous in zip(self.offsets, previous_ends, strict=False)]
        if growth:
            gaps[start + 1 : end] = [1] * (len(words) - 1)
        all_words = [*self.words[:start], *words, *self.words[end:]]
        offsets = []
        position = 0
        for gap, word in zip(gaps, all_words, strict=True):
            offsets.append((position + gap, position + gap + len(word)))
            position = offsets[-1][1]
        return replace(
            self,
            words=all_words,
            offsets=offsets,
            pos=tags,
            entities=entities,
            unannotated=unannotated,
            attributes=attributes,
            rejected=rejected,
        )

    def characters(self, span: Span) -> Span:
        return self.offsets[span[0]][0], self.offsets[span[1] - 1][1]

    def to_entity(self, entity: TokenEntity) -> Entity:
        return Entity(entity.label, tuple(map(self.characters, entity.fragments)), entity.score)
