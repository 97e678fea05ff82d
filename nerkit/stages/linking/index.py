"""The index of a terminology's names, which finds a mention's likely concepts and the evidence for each."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerkit.stages.linking.alignment import align_words
from nerkit.stages.linking.names import Kind, Mention, Names
from nerkit.stages.linking.neighbours import (
    Neighbours,
    cosines_of_pairs,
    packed,
    sums_by_group,
    unit,
    unpacked,
)
from nerkit.stages.linking.ranking import EVIDENCE
from nerkit.stages.linking.spelling import Phrases, Spelling, hash_of, key_of, positions_in
from nerkit.stages.linking.table import train_table, word_vectors

CANDIDATES = 16
_NAMES_A_SEARCH = 24
# An acronym may be a name of hundreds of concepts.
_MOST_SAME_NAMES = 64
_EMPHASIS_OF_MENTIONS = 4
_MANY_CONCEPTS = 2_000
_PART = 20_000

Encode = Callable[[Sequence[str]], np.ndarray]
"""A sentence encoder, which gives each text a vector of length 1."""


class Candidates(NamedTuple):
    """The concepts that some mentions may have, the nearest first.

    Attributes:
        keys: (mentions,) The `key_of` each mention.
        concepts: (mentions, candidates) The concepts' numbers, padded with -1.
        evidence: (mentions, candidates, evidence) In the order of `EVIDENCE`.
    """

    keys: np.ndarray
    concepts: np.ndarray
    evidence: np.ndarray


@dataclass
class Index:
    """All that is known of the names, as arrays.

    Attributes:
        spelling: Their tf-idf vectors.
        table: (rows, dimensions) The learned vectors of words and n-grams.
        word_vectors: (words, dimensions) The packed vector of each word that a name has.
        neighbours: The vector of each name, from the table and any sentence encoder.
        name_concepts: (names,) The number of each name's concept.
        name_hashes: (names,) The hash of each name as it is written, with its case and punctuation.
        name_kinds: (names,) Each name's `Kind`.
        name_documents: (names,) How many annotated documents call the concept by this name.
        concept_vectors: (concepts, dimensions) The packed mean of each concept's names.
        concept_is_favoured: (concepts,) Whether an annotated mention has it, while others have none.
    """

    spelling: Spelling
    table: np.ndarray
    word_vectors: np.ndarray
    neighbours: Neighbours
    name_concepts: np.ndarray
    name_hashes: np.ndarray
    name_kinds: np.ndarray
    name_documents: np.ndarray
    concept_vectors: np.ndarray
    concept_is_favoured: np.ndarray

    @classmethod
    def of(cls, names: Names, encode: Encode | None, common_words: Collection[str] | None) -> "Index":
        spelling = Spelling.of(names.texts, names.kinds != Kind.MENTION, common_words)
        emphasis = np.where(names.documents > 0, _EMPHASIS_OF_MENTIONS, 1)
        table = train_table(spelling.names, names.concepts, emphasis)
        of_words = word_vectors(spelling.names, table)
        parts = [slice(start, start + _PART) for start in range(0, len(names.texts), _PART)]
        of_names = np.concatenate(
            [
                packed(_vectors(spelling.names.counts[part] @ of_words, names.texts[part], encode))
                for part in parts
            ]
        )
        of_words = np.concatenate([packed(part) for part in np.array_split(of_words, len(parts))])
        is_annotated = np.bincount(names.concepts, names.documents) > 0
        return cls(
            spelling=spelling,
            table=table,
            word_vectors=of_words,
            neighbours=Neighbours.of(of_names),
            name_concepts=names.concepts,
            name_hashes=np.fromiter(map(hash_of, names.texts), np.int64),
            name_kinds=names.kinds,
            name_documents=names.documents,
            concept_vectors=sums_by_group(of_names, names.concepts, len(names.ids)),
            # Where every concept is annotated, that speaks for none of them.
            concept_is_favoured=is_annotated & ~is_annotated.all(),
        )

    def candidates(self, mentions: Sequence[Mention], encode: Encode | None) -> Candidates:
        """Search for the mentions by spelling and by vector, and compare each with the names found."""
        texts = [mention.expanded for mention in mentions]
        phrases = self.spelling.read(texts)
        written_keys = phrases.keys.copy()
        for number, own in enumerate(mentions):
            if own.written != own.expanded:
                written_keys[number] = key_of(own.written)
        of_words = word_vectors(phrases, self.table)
        vectors = _vectors(phrases.counts @ of_words, texts, encode)  # (mentions, dimensions)

        # Each pair is a mention and a name that was found for it.
        mention, name = self._search(phrases, written_keys, vectors)
        spelling = self.spelling.cosines(phrases, mention, name)
        meaning = self.neighbours.cosines(vectors, mention, name)
        is_same = self.spelling.names.keys[name] == phrases.keys[mention]
        is_as_written = (self.spelling.names.keys[name] == written_keys[mention]) & ~is_same
        of_pairs = {
            "spelling": spelling,
            "meaning": meaning,
            "same_words": spelling > 0.999,
            "same_name": is_same & (self.name_kinds[name] != Kind.RELATED),
            "same_letters": self.name_hashes[name] == np.array(list(map(hash_of, texts)))[mention],
            "same_as_written": is_as_written,
            "is_annotated_so": is_same & (self.name_documents[name] > 0),
            "uses_of_name": np.log1p(self.name_documents[name] * (is_same | is_as_written)),
        }

        # A concept has the best evidence of its names. The rest is about its nearest name.
        nearness = spelling + meaning + is_same + is_as_written
        order, starts, kept, rank = _nearest_concepts(mention, self.name_concepts[name], nearness)
        evidence = {key: np.maximum.reduceat(values[order], starts)[kept] for key, values in of_pairs.items()}
        mention, name = mention[order[starts[kept]]], name[order[starts[kept]]]
        concept = self.name_concepts[name]
        is_annotated_so = evidence.pop("is_annotated_so")
        evidence["is_overruled"] = np.isin(mention, mention[is_annotated_so]) & ~is_annotated_so
        evidence |= align_words(
            phrases, unit(of_words), mention, self.spelling.names, self.word_vectors, name
        )
        fewness = np.log10(_MANY_CONCEPTS / len(self.concept_vectors)).clip(0, 2)
        evidence |= {
            "meaning_of_concept": cosines_of_pairs(vectors, mention, self.concept_vectors, concept),
            "preferred_name": self.name_kinds[name] == Kind.PREFERRED,
            "related_name": self.name_kinds[name] == Kind.RELATED,
            "annotated": self.concept_is_favoured[concept],
            # Among few concepts, "muscle weakness" is nearest to "muscle pain" only for lack of its own.
            "may_be_missing": fewness * (1 - evidence["stems_of_name_covered"]),
            "is_candidate": np.ones(len(concept)),
        }

        concepts = np.full((len(mentions), CANDIDATES), -1, np.int32)
        concepts[mention, rank] = concept
        stacked = np.zeros((*concepts.shape, len(EVIDENCE)), np.float32)
        for kind, values in evidence.items():
            stacked[mention, rank, EVIDENCE.index(kind)] = values
        return Candidates(phrases.keys, concepts, stacked)

    def add_context(self, candidates: Candidates, documents: np.ndarray) -> None:
        """Fill in the evidence from the concepts that other mentions of the same document name exactly.

        Args:
            candidates: Those of every mention of some documents.
            documents: (mentions,) The number of each mention's document.
        """
        keys, concepts, evidence = candidates
        concept_count = len(self.concept_vectors)
        is_exact = evidence[:, 0, EVIDENCE.index("same_words")] > 0
        if not is_exact.any():
            return
        places = documents[:, None] * concept_count + concepts  # One number for a document and a concept.
        namings = np.unique(np.column_stack([places[:, 0], keys])[is_exact], axis=0)
        named, spellings = np.unique(namings[:, 0], return_counts=True)
        position = positions_in(named, places)  # (mentions, candidates)
        # A mention is no evidence for its own concept.
        is_only_own = is_exact & (spellings[position[:, 0]] == 1)
        is_named_by_another = position >= 0
        is_named_by_another[:, 0] &= ~is_only_own
        evidence[:, :, EVIDENCE.index("in_document")] = is_named_by_another

        sums = np.zeros((documents[-1] + 1, self.concept_vectors.shape[1]), np.float32)
        np.add.at(sums, named // concept_count, unpacked(self.concept_vectors[named % concept_count]))
        topics = sums[documents] - is_only_own[:, None] * unpacked(self.concept_vectors[concepts[:, 0]])
        # One or two other concepts say little of what a document is about.
        topics /= np.linalg.norm(topics, axis=1, keepdims=True) + 2
        mention = np.repeat(np.arange(len(concepts)), CANDIDATES)
        with_topic = cosines_of_pairs(topics, mention, self.concept_vectors, concepts.ravel())
        evidence[:, :, EVIDENCE.index("topic")] = with_topic.reshape(concepts.shape)

    def _search(
        self, phrases: Phrases, written_keys: np.ndarray, vectors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        found = []
        by_spelling = self.spelling.nearest(phrases, _NAMES_A_SEARCH)
        by_vector = self.neighbours.nearest(vectors, _NAMES_A_SEARCH)
        for key, written_key, *near in zip(phrases.keys, written_keys, by_spelling, by_vector, strict=True):
            same = [self.spelling.same_names(own)[:_MOST_SAME_NAMES] for own in {key, written_key}]
            found.append(np.concatenate([*same, *near]))
        mention = np.repeat(np.arange(len(found)), list(map(len, found)))
        name_count = len(self.name_concepts)
        return np.divmod(np.unique(mention * name_count + np.concatenate(found)), name_count)


def _nearest_concepts(
    mention: np.ndarray, concept: np.ndarray, nearness: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Sort pairs into runs of one mention and one concept, and choose each mention's nearest runs.

    Returns:
        The order of the pairs, with the nearest first in each run; where in that order each run starts; the
        numbers of the chosen runs; and the rank of each of those for its mention.
    """
    order = np.lexsort((-nearness, concept, mention))
    starts = np.flatnonzero(np.diff(mention[order], prepend=-1) | np.diff(concept[order], prepend=-1))
    run_mention = mention[order[starts]]
    ranked_runs = np.lexsort((-nearness[order[starts]], run_mention))
    rank = np.arange(len(starts)) - np.searchsorted(run_mention, run_mention)
    return order, starts, ranked_runs[rank < CANDIDATES], rank[rank < CANDIDATES]


def _vectors(from_table: np.ndarray, texts: Sequence[str], encode: Encode | None) -> np.ndarray:
    """With an encoder, the cosine of two such vectors is the mean of the table's and the encoder's."""
    return unit(from_table) if encode is None else unit(np.hstack([unit(from_table), encode(texts)]))
