"""The names that a linker learns: a terminology's, and the texts of annotated mentions."""

import functools
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from nerkit.data.document import Document, Entity
from nerkit.data.entity_meta import concepts_of
from nerkit.data.readers.terminologies.concept import Concept
from nerkit.stages.linking.abbreviations import Abbreviations
from nerkit.stages.linking.spelling import key_of, words_of

NO_CONCEPT = ""
"""The id of what the annotations say has no concept. Each such text is a concept of its own with this id."""


class Kind(IntEnum):
    """Where a name comes from. One that comes from several places has the first of these."""

    PREFERRED = 0
    SYNONYM = 1
    RELATED = 2
    MENTION = 3


class Mention(NamedTuple):
    """An entity's text, as it is written and with the document's abbreviations written out."""

    written: str
    expanded: str


class LinkedMention(NamedTuple):
    """An annotated mention. Any of its ``ids`` is right, and it has none if it has no concept."""

    mention: Mention
    ids: tuple[str, ...]
    concept_name: str | None = None


def mentions_in(document: Document, entities: Sequence[Entity]) -> list[Mention]:
    """Some of a document's entities as mentions. A discontinuous one is read from its fragments alone."""
    if not entities:
        return []
    abbreviations = Abbreviations(document)
    expanded = {text: abbreviations.expand(text) for text in {entity.text for entity in entities}}
    return [Mention(entity.text, expanded[entity.text]) for entity in entities]


def linked_mentions(document: Document, entities: Sequence[Entity]) -> list[LinkedMention]:
    """Those of the entities that somebody has linked, if only to say that they have no concept."""
    entities = [entity for entity in entities if concepts_of(entity) is not None]
    linked = []
    for entity, mention in zip(entities, mentions_in(document, entities), strict=True):
        ids, name = concepts_of(entity) or [], entity.meta.get("concept_name")
        if entity.meta.get("concept_score") is not None:
            ids = ids[:1]  # After its answer, another linker lists concepts that it did not choose.
        linked.append(LinkedMention(mention, tuple(ids), name if isinstance(name, str) else None))
    return linked


def recurring_words(texts: Iterable[str]) -> set[str]:
    """The words that several of some distinct texts have. Any other may be a name or a record's number."""
    split = functools.cache(words_of)
    counts = Counter(word for text in texts for word in set().union(*map(split, set(text.split()))))
    return {word for word, count in counts.items() if count > 1}


@dataclass
class Names:
    """Every name of every concept, once.

    Attributes:
        ids: Each concept's id.
        titles: The name under which each concept is shown.
        texts: The names.
        concepts: (names,) The number of each name's concept.
        kinds: (names,) Each name's `Kind`.
        documents: (names,) How many annotated documents call the concept by this name.
    """

    ids: list[str]
    titles: list[str]
    texts: list[str]
    concepts: np.ndarray
    kinds: np.ndarray
    documents: np.ndarray


def collect_names(terminology: Sequence[Concept], documents: Sequence[Sequence[LinkedMention]]) -> Names:
    """Join a terminology and the mentions of documents. An id that only they have is a concept too."""
    by_id: dict[str | int, list[Concept]] = {}
    for concept in terminology:
        by_id.setdefault(str(concept.id), []).append(concept)
    uses: dict[str | int, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    given_titles: dict[str | int, str] = {}
    for number, mentions in enumerate(documents):
        for mention, gold_ids, concept_name in mentions:
            for identity in gold_ids or [key_of(mention.expanded)]:
                by_id.setdefault(identity, [])
                for text in mention:
                    uses[identity][text].add(number)
            if concept_name and gold_ids:
                given_titles.setdefault(gold_ids[0], concept_name)

    ids = [identity if isinstance(identity, str) else NO_CONCEPT for identity in by_id]
    titles, texts = [], []
    columns = array("i")
    for number, (identity, entries) in enumerate(by_id.items()):
        own_uses = uses.get(identity, {})
        if not entries and identity in given_titles:
            entries = [Concept((given_titles[identity],))]
        if entries:
            titles.append(entries[0].names[0])
        else:
            titles.append(NO_CONCEPT if ids[number] == NO_CONCEPT else _commonest(own_uses) or ids[number])
        for text, kind, document_count in _distinct(_listed(entries), own_uses):
            texts.append(text)
            columns.extend((number, kind, document_count))
    concepts, kinds, document_counts = np.array(columns, np.int32).reshape(-1, 3).T.copy()
    return Names(ids, titles, texts, concepts, kinds.astype(np.int8), document_counts)


def _listed(entries: Sequence[Concept]) -> Iterator[tuple[str, Kind]]:
    for position, name in enumerate(name for entry in entries for name in entry.names):
        yield name, Kind.SYNONYM if position else Kind.PREFERRED
    yield from ((name, Kind.RELATED) for entry in entries for name in entry.related)


def _distinct(
    listed: Iterable[tuple[str, Kind]], uses: dict[str, set[int]]
) -> Iterator[tuple[str, Kind, int]]:
    """One concept's names with their counts of documents. Those that have the same words are one."""
    first: dict[int, tuple[str, Kind]] = {}
    documents: dict[int, set[int]] = defaultdict(set)
    for text, kind in listed:
        first.setdefault(key_of(text), (text, kind))
    for text, numbers in uses.items():
        first.setdefault(key_of(text), (text, Kind.MENTION))
        documents[key_of(text)] |= numbers
    return ((text, kind, len(documents.get(key, ()))) for key, (text, kind) in first.items())


def _commonest(uses: dict[str, set[int]]) -> str | None:
    """The text that most documents use. One that a single document has may be private, and is never shown."""
    counts = Counter({text: len(numbers) for text, numbers in uses.items() if len(numbers) > 1})
    return counts.most_common(1)[0][0] if counts else None
