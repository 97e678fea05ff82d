"""What components learn from the training data before any training."""

import logging
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from nerkit.data.entity_meta import AttributeValue
from nerkit.features.overlaps import OverlapCounts
from nerkit.text.sentence import Sentence

logger = logging.getLogger(__name__)

Namespace = Literal["words", "lowercase_words", "characters", "pos"]


@dataclass
class Vocabulary:
    """The labels, and counts of the training data.

    Attributes:
        labels: The entity labels. A label's position here is its number in tensors.
        density: For each label, its entities per word.
        longest: The words in the longest fragment.
        sentence_length: The words in the sentence that holds an average word.
        overlaps: How the entities overlap. A model of the first release has None.
        attributes: The classes of the attribute head, each the name of an attribute and one of its values.
    """

    labels: list[str]
    density: list[float]
    longest: int
    sentence_length: float
    _tables: dict[str, list[str]] = field(default_factory=dict, repr=False)
    _sentences: Sequence[Sentence] = field(default=(), repr=False)
    overlaps: OverlapCounts | None = field(default=None, repr=False)
    _documents: Sequence[Sequence[str]] | None = field(default=None, repr=False)
    _asked_for: set[str] = field(default_factory=set, repr=False, compare=False)
    attributes: list[tuple[str, AttributeValue]] = field(default_factory=list)

    @classmethod
    def count(
        cls,
        sentences: Sequence[Sentence],
        labels: Sequence[str] = (),
        documents: Sequence[Sequence[str]] | None = None,
    ) -> "Vocabulary":
        """Count the training data.

        Args:
            sentences: The training sentences.
            labels: These are included whether or not the sentences hold them.
            documents: The words of each distinct training document. Without them, `tokens` hides no word.
        """
        entities = [entity for sentence in sentences for entity in sentence.entities]
        # A teacher's entity counts by its probability, and shows how entities overlap only if it is likely.
        counts: dict[str, float] = defaultdict(float)
        for entity in entities:
            counts[entity.label] += entity.score
        likely = ([e for e in sentence.entities if e.score >= 0.5] for sentence in sentences)
        names = sorted({*labels, *counts})
        words = max(1, sum(map(len, sentences)))
        return cls(
            names,
            [max(1, counts[name]) / words for name in names],
            max((end - start for entity in entities for start, end in entity.fragments), default=1),
            max(1.0, sum(len(sentence) ** 2 for sentence in sentences) / words),
            _sentences=sentences,
            overlaps=OverlapCounts.count(likely),
            _documents=documents,
        )

    def tokens(self, namespace: Namespace, min_count: int = 1, *, rare: bool = False) -> list[str]:
        """The training data's distinct items, commonest first.

        Ask in ``__init__``: the lists that were asked for are saved with the model, and no others.
        A word that only one document has may be someone's name, and is listed only with ``rare``.
        """
        key = f"{namespace}:{min_count}" + (":rare" if rare else "")
        if key not in self._tables:
            counts = Counter(self._items(namespace))
            private = set() if rare else self._in_one_document(namespace)
            if private:
                logger.info("Leaving out %d %s that only one document has.", len(private), namespace)
            self._tables[key] = [
                item for item, count in counts.most_common() if count >= min_count and item not in private
            ]
        self._asked_for.add(key)
        return self._tables[key]

    def all_words(self) -> set[str]:
        """Every training word, to look up in a pretrained table. These are not saved with the model."""
        return set(self._items("words"))

    def prior_logits(self, spans_per_word: float) -> list[float]:
        """For each label, the log odds that a span has it, where so many spans are scored for each word."""
        chances = [min(0.25, density / spans_per_word) for density in self.density]
        return [math.log(chance / (1 - chance)) for chance in chances]

    def to_json(self) -> dict[str, Any]:
        numbers = {"density": self.density, "longest": self.longest, "sentence_length": self.sentence_length}
        overlaps = self.overlaps and self.overlaps.to_json()
        tables = {key: items for key, items in self._tables.items() if key in self._asked_for}
        attributes = {"attributes": self.attributes} if self.attributes else {}
        return {"labels": self.labels, **attributes, **numbers, "overlaps": overlaps, "tables": tables}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Vocabulary":
        return cls(
            saved["labels"],
            saved["density"],
            saved["longest"],
            saved["sentence_length"],
            saved["tables"],
            overlaps=OverlapCounts.from_json(saved.get("overlaps")),
            attributes=[(name, value) for name, value in saved.get("attributes", ())],
        )

    def _items(self, namespace: Namespace) -> Iterator[str]:
        for sentence in self._sentences:
            yield from (sentence.pos or ()) if namespace == "pos" else _spellings(sentence.words, namespace)

    def _in_one_document(self, namespace: Namespace) -> set[str]:
        if namespace == "pos" or self._documents is None:
            return set()
        counts = Counter(item for words in self._documents for item in set(_spellings(words, namespace)))
        items = {item for item, count in counts.items() if count == 1}
        if namespace == "characters":
            # A letter says nothing of a text. A wide character, such as a Chinese one, is a word in itself.
            return {character for character in items if unicodedata.east_asian_width(character) == "W"}
        return items


def _spellings(words: Sequence[str], namespace: Namespace) -> Iterable[str]:
    if namespace == "characters":
        return "".join(words)
    return words if namespace == "words" else map(str.lower, words)
