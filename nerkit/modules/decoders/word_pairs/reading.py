"""Reading entities off a grid of word pairs, on the host and without tensors.

``decoder.py`` has the legend of terms and shapes. An entity is a chain (``chains.py``) of its words.
"""

import functools
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from nerkit.data.document import Span
from nerkit.modules.decoders.chains import Chain, best_chains
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.listed_spans import ListedSpan, add_entities
from nerkit.text.sentence import Sentence, TokenEntity


class ClosedChain(NamedTuple):
    """A trace item: a candidate with the score of its closing, and the score of each of its links."""

    candidate: TokenEntity
    links: list[float]

    @property
    def anchor(self) -> Span:
        return self.candidate.start, self.candidate.end

    def shifted(self, by: int) -> "ClosedChain":
        return ClosedChain(self.candidate.shifted(by), self.links)

    def to_json(self, sentence: Sentence) -> dict[str, Any]:
        return {
            "label": self.candidate.label,
            "fragments": [list(sentence.characters(fragment)) for fragment in self.candidate.fragments],
            "words": [list(sentence.offsets[word]) for word in words_in_order(self.candidate)],
            "links": [round(link, 6) for link in self.links],
            "closing": round(self.candidate.score, 6),
        }


def words_in_order(entity: TokenEntity) -> list[int]:
    return [word for start, end in entity.fragments for word in range(start, end)]


def read_grids(
    closings: Iterable[ListedSpan], links: np.ndarray, labels: Sequence[str], floor: float, trace: bool
) -> list[Decoded]:
    """Each sentence's candidates, from a batch's closings and its (sentences, first, last) links."""
    by_sentence = [Decoded() for _ in links]
    add_entities(closings, labels, by_sentence)
    return [
        _read_chains(own_closings.entities, own_links, floor, trace)
        for own_closings, own_links in zip(by_sentence, links, strict=True)
    ]


def _read_chains(closings: Sequence[TokenEntity], links: np.ndarray, floor: float, trace: bool) -> Decoded:
    """The candidates of one sentence.

    Args:
        closings: Each as the scored span from its first word to its last.
        links: (first, last), the links' scores. Only the cells above the diagonal are read.
        floor: The lowest score to keep.
        trace: Whether to record each candidate's links too.
    """

    @functools.cache
    def links_from(word: int) -> list[tuple[int, float]]:
        next_words = word + 1 + np.flatnonzero(links[word, word + 1 :] >= floor)
        return list(zip(next_words.tolist(), links[word, next_words].tolist(), strict=True))

    @functools.cache
    def chains_from(first: int) -> dict[int, list[Chain]]:
        farthest = max(closing.end - 1 for closing in closings if closing.start == first)
        return best_chains(first, farthest, links_from, min, floor)

    decoded = Decoded(trace={"chains": []} if trace else {})
    for closing in closings:
        for weakest_link, words in chains_from(closing.start).get(closing.end - 1, ()):
            candidate = closing._replace(fragments=_fragments_of(words))
            decoded.entities.append(candidate._replace(score=min(closing.score, weakest_link)))
            if trace:
                own_links = [float(links[pair]) for pair in pairwise(words)]
                decoded.trace["chains"].append(ClosedChain(candidate, own_links))
    return decoded


def _fragments_of(words: Sequence[int]) -> tuple[Span, ...]:
    starts = [word for word in words if word - 1 not in words]
    ends = [word + 1 for word in words if word + 1 not in words]
    return tuple(zip(starts, ends, strict=True))
