"""Every place where a string occurs that is marked as an entity somewhere in the data."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation

from nerkit.data.document import Document, Entity, Span, covered_text
from nerkit.text.folding import Folding, is_acronym

_FOLDING = Folding()


class String(NamedTuple):
    """What makes two mentions the same: their words, whatever the case. But ``ALL`` is not ``all``."""

    fragments: tuple[bytes, ...]
    is_acronym: bool


class Occurrence(NamedTuple):
    """A string at one place, with one of the labels that it has somewhere.

    Attributes:
        entity: The label and the fragments.
        string: What the fragments say.
        first_word: The index in the document of the word in which it starts.
        is_whole_words: Whether it starts and ends where words do.
        is_marked: Whether the document has this entity.
        touching: The other entities of the document that share a character with it.
    """

    entity: Entity
    string: String
    first_word: int
    is_whole_words: bool
    is_marked: bool
    touching: tuple[Entity, ...]


def find_occurrences(documents: Sequence[Document]) -> Iterator[list[Occurrence]]:
    """For each document, its entities, and the unmarked occurrences that its annotators looked at.

    An unmarked occurrence is whole words in one fragment, or the very fragments of a marked one.
    """
    labels_of: dict[String, set[str]] = defaultdict(set)
    for document in documents:
        for entity in document.entities or ():
            labels_of[_string_at(document, entity.fragments)].add(entity.label)
    patterns = {string.fragments[0] for string in labels_of if len(string.fragments) == 1}
    # An entity of white space alone folds to nothing, which the automaton refuses.
    automaton = BytesAhoCorasick(sorted(patterns - {b""}), implementation=Implementation.NoncontiguousNFA)
    for document in documents:
        yield [] if document.entities is None else list(_occurrences_in(document, automaton, labels_of))


def _occurrences_in(
    document: Document, automaton: BytesAhoCorasick, labels_of: dict[String, set[str]]
) -> Iterator[Occurrence]:
    entities = document.entities or []
    folded = _FOLDING.fold_text(document.text)
    word_starts = list(folded.starts.values())
    word_edges = {*word_starts, *folded.ends.values()}
    places = {entity.fragments for entity in entities}
    for _, start, end in automaton.find_matches_as_indexes(folded.content, overlapping=True):
        if start in folded.starts and end in folded.ends:
            places.add(((folded.starts[start], folded.ends[end]),))

    def words_of(fragments: tuple[Span, ...]) -> Iterator[int]:
        for start, end in fragments:
            yield from range(bisect_right(word_starts, start) - 1, bisect_right(word_starts, end - 1))

    # Looking neighbours up by word keeps the time linear in a long document.
    entities_at: dict[int, list[Entity]] = defaultdict(list)
    for entity in entities:
        for word in words_of(entity.fragments):
            entities_at[word].append(entity)

    for fragments in sorted(places):
        string = _string_at(document, fragments)
        words = list(words_of(fragments))
        is_whole_words = all(edge in word_edges for fragment in fragments for edge in fragment)
        nearby = dict.fromkeys(entity for word in words for entity in entities_at.get(word, ()))
        touching = [entity for entity in nearby if _overlap(entity.fragments, fragments)]
        text = covered_text(document.text, fragments)
        for label in sorted(labels_of.get(string, ())):
            entity = Entity(label, fragments, text=text)
            is_marked = entity in nearby
            if is_marked or document.covers(entity):
                others = tuple(other for other in touching if other != entity)
                yield Occurrence(entity, string, words[0], is_whole_words, is_marked, others)


def _string_at(document: Document, fragments: tuple[Span, ...]) -> String:
    texts = [document.text[start:end] for start, end in fragments]
    return String(tuple(map(_FOLDING.fold_term, texts)), is_acronym(" ".join(texts)))


def _overlap(one: tuple[Span, ...], other: tuple[Span, ...]) -> bool:
    return any(
        start < other_end and other_start < end for start, end in one for other_start, other_end in other
    )
